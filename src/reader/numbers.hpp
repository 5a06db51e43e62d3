#pragma once

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <string_view>

namespace tracebraid {

/// None unless all of `text` is the number. `more` is std::from_chars's base.
template <typename T, typename... More>
[[nodiscard]] std::optional<T> parse_whole(std::string_view text, More... more) {
  T value{};
  const char* const end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value, more...);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

/// `point` may stand for ".".
[[nodiscard]] inline std::optional<double> parse_real(std::string_view text, char point) {
  std::string plain(text.substr(text.starts_with('+') ? 1 : 0));
  std::ranges::replace(plain, point, '.');
  return parse_whole<double>(plain);
}

}  // namespace tracebraid
