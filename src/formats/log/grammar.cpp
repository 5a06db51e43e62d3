#include "formats/log/grammar.hpp"

#include <strings.h>

#include <array>

namespace tracebraid::log {
namespace {

bool is_word(std::string_view text, std::string_view word) {
  return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
}

}  // namespace

std::string_view level_of_letter(char letter) {
  switch (letter) {
    case 'V': return level::verbose;
    case 'D': return level::debug;
    case 'I': return level::info;
    case 'W': return level::warning;
    case 'E': return level::error;
    case 'F':
    case 'A': return level::fatal;
    default: return {};
  }
}

std::string_view level_named(std::string_view word) {
  static constexpr auto words = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"inf", level::info},
      {"info", level::info},
      {"dbg", level::debug},
      {"debug", level::debug},
      {"wrn", level::warning},
      {"warn", level::warning},
      {"err", level::error},
      {"error", level::error},
      {"warning", level::warning},
      {"notice", level::info},
      {"trace", level::verbose},
      {"verbose", level::verbose},
      {"fatal", level::fatal},
      {"crit", level::fatal},
      {"critical", level::fatal},
      {"alert", level::fatal},
      {"emerg", level::fatal},
  });
  if (word.size() == 1 && !level_of_letter(word[0]).empty()) {
    return level_of_letter(word[0]);
  }
  const auto* known =
      std::ranges::find_if(words, [&](const auto& each) { return is_word(word, each.first); });
  return known == words.end() ? word : known->second;
}

std::string_view level_of_priority(std::uint64_t priority) {
  static constexpr std::array levels{level::fatal,   level::fatal, level::fatal, level::error,
                                     level::warning, level::info,  level::info,  level::debug};
  return levels[priority % levels.size()];
}

void Entry::take(const Value& value) {
  if (is_word(value.name, "level")) {
    level = level_named(value.text);
  } else if (is_word(value.name, "tag")) {
    tag = value.text;
  } else if (is_word(value.name, "message")) {
    message = value.text;
  } else if (!value.text.empty() || value.is_text) {
    values.push_back(value);
  }
}

}  // namespace tracebraid::log
