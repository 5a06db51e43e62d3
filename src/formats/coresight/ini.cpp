#include "formats/coresight/ini.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::coresight {
namespace {

/// A comment starts a line or follows a space, so that a file's name may hold "#" or ";".
std::string_view without_comment(std::string_view line) {
  for (std::size_t at = 0; (at = line.find_first_of(";#", at)) != std::string_view::npos; ++at) {
    if (at == 0 || line[at - 1] == ' ' || line[at - 1] == '\t') {
      return trim(line.substr(0, at));
    }
  }
  return line;
}

std::string_view without_quotes(std::string_view value) {
  const bool is_quoted = value.size() >= 2 && value.front() == value.back() &&
                         (value.front() == '"' || value.front() == '\'');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

Ini::Ini(std::string_view text) {
  for (const std::string_view whole_line : split(without_bom(text), '\n')) {
    const std::string_view line = without_comment(whole_line);
    const std::size_t equals = line.find('=');
    if (line.starts_with('[')) {
      sections_.push_back({lower_case(trim(line.substr(1, line.find(']') - 1)))});
    } else if (equals != std::string_view::npos && !sections_.empty()) {
      sections_.back().entries.push_back(
          {lower_case(trim(line.substr(0, equals))),
           std::string(without_quotes(trim(line.substr(equals + 1))))});
    }
  }
}

std::string_view Ini::Section::operator[](std::string_view key) const {
  const auto entry = std::find_if(entries.rbegin(), entries.rend(),
                                  [key](const Entry& candidate) { return candidate.key == key; });
  return entry == entries.rend() ? std::string_view() : entry->value;
}

const Ini::Section& Ini::operator[](std::string_view name) const {
  static const Section none;
  const auto section = std::ranges::find(sections_, name, &Section::name);
  return section == sections_.end() ? none : *section;
}

}  // namespace tracebraid::coresight
