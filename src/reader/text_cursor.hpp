#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"

namespace tracebraid {

[[nodiscard]] constexpr bool is_decimal_digit(char c) { return c >= '0' && c <= '9'; }

/// 16 for what is no hexadecimal digit.
[[nodiscard]] constexpr unsigned hex_digit_value(char c) {
  const unsigned letter = (static_cast<unsigned char>(c) | 0x20U) - 'a';
  return is_decimal_digit(c) ? static_cast<unsigned>(c - '0') : letter < 6 ? letter + 10 : 16;
}

/// Reads a line from left to right. A `take` that fails takes nothing; to back out of several,
/// work on a copy.
class TextCursor {
public:
  explicit TextCursor(std::string_view text) : at_(text.data()), end_(at_ + text.size()) {}

  [[nodiscard]] std::string_view rest() const { return {at_, size()}; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(end_ - at_); }
  [[nodiscard]] bool empty() const { return at_ == end_; }
  /// NUL past the end.
  [[nodiscard]] char peek(std::size_t ahead = 0) const {
    return ahead < size() ? at_[ahead] : '\0';
  }

  void skip(std::size_t count) { at_ += std::min(count, size()); }

  bool take(char wanted) {
    const bool found = at_ != end_ && *at_ == wanted;
    at_ += found ? 1 : 0;
    return found;
  }

  [[gnu::always_inline]] bool take(std::string_view wanted) {
    const bool found = rest().starts_with(wanted);
    at_ += found ? wanted.size() : 0;
    return found;
  }

  /// Returns whether there were any.
  bool skip_spaces() {
    const char* const start = at_;
    while (at_ != end_ && *at_ == ' ') {
      ++at_;
    }
    return at_ != start;
  }

  /// Takes what comes before the next `stop`, or else all.
  std::string_view take_until(char stop) {
    const std::string_view taken = rest().substr(0, rest().find(stop));
    at_ += taken.size();
    return taken;
  }

  /// Takes up to 19 decimal digits, which is what always fits, and returns how many.
  [[gnu::always_inline]] unsigned take_digits(std::uint64_t& value, std::size_t most = 19) {
    const char* const start = at_;
    const char* const stop = at_ + std::min(most, size());
    const char* at = start;
    std::uint64_t sum = 0;
    if (most >= 8 && size() >= 8) {
      const unsigned count = first_digits(load_little<std::uint64_t>(at), sum);
      at += count;
      if (count < 8) {
        at_ = at;
        value = sum;
        return count;
      }
    }
    for (; at != stop && is_decimal_digit(*at); ++at) {
      sum = 10 * sum + static_cast<unsigned>(*at - '0');
    }
    at_ = at;
    value = sum;
    return static_cast<unsigned>(at - start);
  }

  [[gnu::always_inline]] bool take_two_digits(unsigned& value) {
    if (size() < 2 || !is_decimal_digit(at_[0]) || !is_decimal_digit(at_[1])) {
      return false;
    }
    value = static_cast<unsigned>(10 * (at_[0] - '0') + (at_[1] - '0'));
    at_ += 2;
    return true;
  }

  /// Takes up to `most` hexadecimal digits, and returns how many.
  unsigned take_hex(std::uint64_t& value, unsigned most = 16) {
    unsigned count = 0;
    for (value = 0; count < most && hex_digit_value(peek()) < 16; ++count) {
      value = value << 4U | hex_digit_value(*at_++);
    }
    return count;
  }

private:
  /// The digits that eight characters start with, all at once: a loop would mostly end by surprise.
  [[gnu::always_inline]] static unsigned first_digits(std::uint64_t characters,
                                                      std::uint64_t& value) {
    const std::uint64_t digits = characters ^ 0x3030303030303030U;
    const std::uint64_t others = ((digits + 0x7676767676767676U) | digits) & 0x8080808080808080U;
    const auto count = static_cast<unsigned>(std::countr_zero(others)) / 8;
    const std::uint64_t ones = count == 0 ? 0 : digits << (64 - 8 * count);
    const std::uint64_t twos = (ones * 10 + (ones >> 8U)) & 0x00FF00FF00FF00FFU;
    const std::uint64_t fours = (twos * 100 + (twos >> 16U)) & 0x0000FFFF0000FFFFU;
    value = (fours * 10'000 + (fours >> 32U)) & 0xFFFFFFFFU;
    return count;
  }

  const char* at_;
  const char* end_;
};

}  // namespace tracebraid
