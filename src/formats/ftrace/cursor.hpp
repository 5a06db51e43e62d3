#pragma once

#include <algorithm>
#include <cstdint>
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
    const bool is_there =
        rest.size() >= literal.size() && std::equal(literal.begin(), literal.end(), rest.begin());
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

  // Numbers come back through a reference, as GCC keeps an optional in memory and then stalls on
  // it.

  [[gnu::always_inline]] bool take_decimal(std::uint64_t& number) {
    constexpr std::string_view largest = "18446744073709551615";
    std::uint64_t value = 0;
    std::size_t count = 0;
    for (; count < rest.size() && is_digit(rest[count]); ++count) {
      value = value * 10 + (rest[count] - '0');
    }
    if (count == 0 || count > largest.size() ||
        (count == largest.size() && rest.substr(0, count) > largest)) {
      return false;
    }
    rest.remove_prefix(count);
    number = value;
    return true;
  }

  /// In two's complement.
  [[gnu::always_inline]] bool take_signed(std::uint64_t& number) {
    if (!rest.starts_with('-')) [[likely]] {
      return take_decimal(number);
    }
    Cursor digits{rest.substr(1)};
    if (!digits.take_decimal(number)) {
      return false;
    }
    number = 0 - number;
    rest = digits.rest;
    return true;
  }

  /// With or without "0x".
  bool take_hexadecimal(std::uint64_t& number) {
    Cursor ahead = *this;
    ahead.take("0x");
    const std::string_view digits =
        ahead.take_while([](char c) { return is_digit(c) || (c >= 'a' && c <= 'f'); });
    if (digits.empty() || digits.size() > 16) {
      return false;
    }
    number = 0;
    for (const char c : digits) {
      number = number << 4U | static_cast<unsigned>(is_digit(c) ? c - '0' : c - 'a' + 10);
    }
    rest = ahead.rest;
    return true;
  }

  /// "8,13" as the kernel keeps a device's number.
  bool take_device(std::uint64_t& number) {
    constexpr unsigned minor_bits = 20;
    Cursor ahead = *this;
    std::uint64_t major = 0;
    if (!ahead.take_decimal(major) || !ahead.take(",") || !ahead.take_decimal(number)) {
      return false;
    }
    number |= major << minor_bits;
    rest = ahead.rest;
    return true;
  }
};

}  // namespace tracebraid::ftrace
