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

/// Appends the digits at `at`, in padded text, to `number`, and returns their end.
[[gnu::always_inline]] inline const char* read_digits(const char* at, std::uint64_t& number) {
  constexpr std::uint64_t ones = 0x0101010101010101U;
  for (std::uint64_t digits = load_little<std::uint64_t>(at) - ones * '0';
       ((digits | (digits + ones * 0x76)) & ones << 7U) == 0;
       digits = load_little<std::uint64_t>(at += 8) - ones * '0') {
    // Eight at once: neighbours join to pairs, those to fours, and those to the whole.
    digits = (digits * 10 + (digits >> 8U)) & 0x00FF00FF00FF00FFU;
    digits = (digits * 100 + (digits >> 16U)) & 0x0000FFFF0000FFFFU;
    number = number * 100'000'000 + static_cast<std::uint32_t>(digits * 10'000 + (digits >> 32U));
  }
  for (; Parser::is_digit(*at); ++at) {
    number = number * 10 + (*at - '0');
  }
  return at;
}

/// As `number_in`, of a value that the parser has read.
[[gnu::always_inline]] inline bool read_integer(const Value& value, std::int64_t& integer) {
  constexpr std::size_t surely_fits = 18;  // Digits.
  std::uint64_t number = 0;
  if (!value.text.empty() && value.text.size() <= surely_fits &&
      read_digits(value.text.data(), number) == value.text.data() + value.text.size()) [[likely]] {
    integer = static_cast<std::int64_t>(number);
    return true;
  }
  const std::optional<std::int64_t> other = number_in<std::int64_t>(value.text);
  integer = other.value_or(0);
  return other.has_value();
}

/// Reads microseconds, also in quotes, to the nearest nanosecond. No floating point is involved.
/// False if they are no number, or more than 146 years.
[[nodiscard]] bool read_nanoseconds(const Value& microseconds, std::int64_t& nanoseconds);

[[nodiscard]] inline std::optional<std::int64_t> nanoseconds_of(const Value& microseconds) {
  if (std::int64_t nanoseconds = 0; microseconds && read_nanoseconds(microseconds, nanoseconds)) {
    return nanoseconds;
  }
  return std::nullopt;
}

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
