#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/buffer.hpp"
#include "formats/json/parser.hpp"

namespace tracebraid::json {

/// The number that all of `text` spells.
template <typename Number>
[[nodiscard]] std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number)
                                                                  : std::nullopt;
}

/// A number of microseconds, also one in quotes, to the nearest nanosecond. No floating point is
/// involved. Nothing if it is no number, or more than 146 years.
[[nodiscard]] std::optional<std::int64_t> nanoseconds_of(const Value& microseconds);

/// A string's text with its escapes undone; any other value as it is written.
void append_text(TextBuffer& out, const Value& value);
[[nodiscard]] std::string text_of(const Value& value);
/// The same with no copy where none is needed. It holds while `scratch` is unchanged.
[[nodiscard]] inline std::string_view text_of(const Value& value, TextBuffer& scratch) {
  if (!value.has_escapes) [[likely]] {
    return value.text;
  }
  scratch.clear();
  append_text(scratch, value);
  return view(scratch);
}

/// As strict JSON without white space. The text that `value` was read from must still be there.
void append_strict(TextBuffer& out, const Value& value);

}  // namespace tracebraid::json
