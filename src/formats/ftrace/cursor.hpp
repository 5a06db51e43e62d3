#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracebraid::ftrace {

[[nodiscard]] constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
[[nodiscard]] constexpr bool is_word_character(char c) {
  return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/// Takes a line apart from its start. What does not match is not taken.
struct Cursor {
  std::string_view rest;

  [[gnu::always_inline]] bool take(std::string_view literal) {
    const bool is_there = rest.starts_with(literal);
    rest.remove_prefix(is_there ? literal.size() : 0);
    return is_there;
  }

  template <typename Predicate>
  [[gnu::always_inline]] std::string_view take_while(Predicate holds) {
    std::size_t count = 0;
    while (count < rest.size() && holds(rest[count])) {
      ++count;
    }
    const std::string_view taken(rest.data(), count);
    rest.remove_prefix(count);
    return taken;
  }

  std::size_t skip_spaces() {
    return take_while([](char c) { return c == ' ' || c == '\t'; }).size();
  }
  std::string_view take_word() {
    return take_while([](char c) { return is_word_character(c); });
  }

  [[gnu::always_inline]] std::optional<std::uint64_t> take_decimal() {
    constexpr std::string_view largest = "18446744073709551615";
    std::uint64_t value = 0;
    std::size_t count = 0;
    for (; count < rest.size() && is_digit(rest[count]); ++count) {
      value = value * 10 + (rest[count] - '0');
    }
    if (count == 0 || count > largest.size() ||
        (count == largest.size() && rest.substr(0, count) > largest)) {
      return std::nullopt;
    }
    rest.remove_prefix(count);
    return value;
  }

  /// With or without "0x".
  std::optional<std::uint64_t> take_hexadecimal() {
    Cursor ahead = *this;
    ahead.take("0x");
    const std::string_view digits =
        ahead.take_while([](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
    if (digits.empty() || digits.size() > 16) {
      return std::nullopt;
    }
    std::uint64_t value = 0;
    for (const char c : digits) {
      value = value << 4U | static_cast<unsigned>(is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    *this = ahead;
    return value;
  }

  /// In two's complement.
  [[gnu::always_inline]] std::optional<std::uint64_t> take_signed() {
    Cursor ahead = *this;
    const bool is_negative = ahead.take("-");
    const std::optional<std::uint64_t> value = ahead.take_decimal();
    rest = value ? ahead.rest : rest;
    return value && is_negative ? std::optional(0 - *value) : value;
  }

  /// "8,13" as the kernel keeps a device's number.
  std::optional<std::uint64_t> take_device() {
    constexpr unsigned minor_bits = 20;
    Cursor ahead = *this;
    const std::optional<std::uint64_t> major = ahead.take_decimal();
    const auto minor = major && ahead.take(",") ? ahead.take_decimal() : std::nullopt;
    rest = minor ? ahead.rest : rest;
    return minor ? std::optional(*major << minor_bits | *minor) : std::nullopt;
  }
};

}  // namespace tracebraid::ftrace
