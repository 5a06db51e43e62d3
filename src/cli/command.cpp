#include "command.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <iostream>

namespace tracebraid::cli {

std::optional<std::uint32_t> Invocation::whole_number(std::string_view name,
                                                      std::uint32_t most) const {
  if (!has(name)) {
    return std::nullopt;
  }
  const std::string text = get(name);
  std::uint32_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size() || number > most) {
    throw UsageError(std::string(name) + ": expected a whole number up to " + std::to_string(most));
  }
  return number;
}

void Invocation::list(const std::function<void(const Timeline&)>& write) const {
  Invocation listing = *this;
  if (is_terminal(STDOUT_FILENO)) {
    listing.options.on_progress = nullptr;  // The bar would land among the lines.
  }
  const Timeline timeline = listing.open();
  write(timeline);
  std::cout.flush();
  console.show(timeline.problems());
}

std::string Invocation::format(const std::map<std::string, std::string>& by_ending) const {
  if (has("--format")) {
    return get("--format");
  }
  std::string path = get("--output");
  std::ranges::transform(path, path.begin(),
                         [](unsigned char letter) { return std::tolower(letter); });
  for (const auto& [ending, name] : by_ending) {
    if (path.ends_with(ending)) {
      return name;
    }
  }
  return "text";
}

void Invocation::deliver(const Timeline& timeline, std::string_view content) const {
  if (has("--output")) {
    timeline.save(get("--output"), content);
  } else {
    std::cout << content;
  }
}

Argument argument_for(const OptionHelp& option) {
  return {"--" + std::string(option.name), std::string(option.value), std::string(option.help)};
}

}  // namespace tracebraid::cli
