#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "base/bytes.hpp"

// JSON as tracers write it: with NaN and Infinity, with any bytes in strings, and often cut short.
// Values are found and checked but not converted, so that a time keeps all of its digits.

namespace tracebraid::json {

/// Must follow the text. Every loop of the parser stops in it, so none has to look for the end.
inline constexpr std::string_view padding = R"("""""""""""""""""""""""""""""""")";

/// Of objects and arrays. Chrome's deepest snapshots reach about 30.
inline constexpr int nesting_limit = 200;

struct Value {
  enum class Type : std::uint8_t { absent, string, number, boolean, null, object, array };

  Type type = Type::absent;
  bool has_escapes = false;
  std::string_view text;  ///< As it is written, but a string without its quotes.

  explicit operator bool() const { return type != Type::absent; }
};

/// Each step returns false where the text is malformed, and `position()` is then near the fault.
class Parser {
public:
  explicit Parser(const char* text) : at_(text) {}

  [[nodiscard]] const char* position() const { return at_; }

  /// The next character that is not white space.
  [[gnu::always_inline]] char peek() {
    const char* at = at_;
    while (static_cast<unsigned char>(*at) <= ' ' && is_space(*at)) {
      ++at;
    }
    at_ = at;
    return *at;
  }

  [[gnu::always_inline]] bool read(Value& value, int depth = 0) {
    const char first = peek();
    if (first == '"') {
      read_string(value);
      return true;
    }
    if (!is_digit(first)) {
      Parser inner = *this;  // So that this one's address is never taken.
      const bool is_whole = inner.read_other(value, depth);
      at_ = inner.at_;
      return is_whole;
    }
    read_number(value);
    return true;
  }

  /// Calls `read_value(key)` for each member of an object. That must read the member's value.
  template <typename ReadValue>
  [[gnu::always_inline]] bool read_members(ReadValue read_value) {
    if (!take('{')) {
      return false;
    }
    // A comma before the closing brace is common in files that printf wrote.
    while (peek() == '"') {
      Value key;
      read_string(key);
      if (!take(':') || !read_value(key)) {
        return false;
      }
      if (!take(',')) {
        break;
      }
    }
    return take('}');
  }

  /// Calls `read_item()` for each item of an array.
  template <typename ReadItem>
  bool read_items(ReadItem read_item) {
    if (!take('[')) {
      return false;
    }
    while (peek() != ']') {
      if (!read_item()) {
        return false;
      }
      if (!take(',')) {
        break;
      }
    }
    return take(']');
  }

  [[nodiscard]] static constexpr bool is_space(char c) {
    return c == ' ' || c == '\n' || c == '\r' || c == '\t';
  }
  [[nodiscard]] static constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

private:
  [[gnu::always_inline]] bool take(char wanted) {
    if (*at_ != wanted && peek() != wanted) {
      return false;
    }
    ++at_;
    return true;
  }

  /// Looks at eight bytes at once for a quote or a backslash.
  [[gnu::always_inline]] void read_string(Value& value) {
    constexpr std::uint64_t ones = 0x0101010101010101U;
    const char* const first = at_ + 1;
    const char* at = first;
    value.has_escapes = false;
    while (true) {
      const auto word = load_little<std::uint64_t>(at);
      const std::uint64_t stops =
          (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones)) & ~word & ones << 7U;
      if (stops == 0) {
        at += 8;
        continue;
      }
      at += std::countr_zero(stops) / 8;
      if (*at == '"') [[likely]] {
        break;
      }
      value.has_escapes = true;
      at += 2;
    }
    value.type = Value::Type::string;
    value.text = {first, at};
    at_ = at + 1;
  }

  [[gnu::always_inline]] void read_number(Value& value) {
    const char* at = at_;
    do {
      do {
        ++at;
      } while (is_digit(*at));
    } while (*at == '.' || *at == 'e' || *at == 'E' || *at == '+' || *at == '-');
    value = {Value::Type::number, false, {at_, at}};
    at_ = at;
  }

  bool read_other(Value& value, int depth);

  const char* at_;
};

}  // namespace tracebraid::json
