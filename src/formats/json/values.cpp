#include "formats/json/values.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/digits.hpp"
#include "base/escape.hpp"
#include "model/json.hpp"

namespace tracebraid::json {
namespace {

/// So that the sum and the difference of two times fit in 64 bits.
constexpr std::uint64_t longest_time = std::numeric_limits<std::int64_t>::max() / 2;

std::string_view take_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && Parser::is_digit(text[count])) {
    ++count;
  }
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool take_prefix(std::string_view& text, char prefix) {
  const bool is_there = text.starts_with(prefix);
  text.remove_prefix(is_there ? 1 : 0);
  return is_there;
}

/// The UTF-16 unit of the "\uXXXX" that `text` starts with.
std::optional<std::uint32_t> take_unit(std::string_view& text) {
  std::uint32_t unit = 0;
  if (text.size() < 6 || !text.starts_with("\\u") ||
      std::from_chars(&text[2], text.data() + 6, unit, 16).ptr != text.data() + 6) {
    return std::nullopt;
  }
  text.remove_prefix(6);
  return unit;
}

void append_utf8(TextBuffer& out, std::uint32_t code) {
  const unsigned more = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  out << static_cast<char>(more == 0 ? code : 0xFF80U >> more | code >> 6 * more);
  for (unsigned index = more; index-- > 0;) {
    out << static_cast<char>(0x80U | (code >> 6 * index & 0x3FU));
  }
}

/// Undoes the escape that `text` starts with. One that JSON lacks stays, as in a Windows path.
void take_escape(TextBuffer& out, std::string_view& text) {
  if (const std::optional<std::uint32_t> unit = take_unit(text)) {
    std::string_view rest = text;
    const std::uint32_t next = take_unit(rest).value_or(0);
    if (*unit >> 10U == 0x36 && next >> 10U == 0x37) {
      append_utf8(out, 0x10000 + ((*unit & 0x3FFU) << 10U | (next & 0x3FFU)));
      text = rest;
    } else {
      append_utf8(out, *unit >> 11U == 0x1B ? 0xFFFD : *unit);  // Half of a pair is no character.
    }
    return;
  }
  const std::size_t known = std::string_view("\"\\/bfnrt").find(text[1]);
  if (known == std::string_view::npos) {
    out << text.substr(0, 2);
  } else {
    out << "\"\\/\b\f\n\r\t"[known];
  }
  text.remove_prefix(2);
}

void append_strict_scalar(TextBuffer& out, const Value& value) {
  if (value.type != Value::Type::number) {
    TextBuffer scratch;
    if (value.type == Value::Type::string) {
      append_json_string(out, text_of(value, scratch));
    } else {
      out << value.text;
    }
  } else if (const auto integer = number_in<std::int64_t>(value.text)) {
    append_signed(out, *integer);
  } else if (const auto large = number_in<std::uint64_t>(value.text)) {
    append_unsigned(out, *large);
  } else if (const auto real = number_in<double>(value.text)) {
    append_json_real(out, *real);
  } else {
    append_json_string(out, value.text);
  }
}

/// Copies the value at which `in` stands, which is known to be well formed.
bool copy_strict(TextBuffer& out, Parser& in) {
  const char opening = in.peek();
  if (opening != '{' && opening != '[') {
    Value value;
    in.read(value);
    append_strict_scalar(out, value);
    return true;
  }
  std::string_view separator;
  out << opening;
  if (opening == '{') {
    in.read_members([&](const Value& key) {
      append_strict_scalar(out << std::exchange(separator, ","), key);
      return copy_strict(out << ':', in);
    });
  } else {
    in.read_items([&] { return copy_strict(out << std::exchange(separator, ","), in); });
  }
  out << (opening == '{' ? '}' : ']');
  return true;
}

/// With a sign, an exponent or any number of digits.
std::optional<std::int64_t> nanoseconds_in_any_form(std::string_view text) {
  const bool is_negative = take_prefix(text, '-');
  const std::string_view whole = take_digits(text);
  const std::string_view fraction = take_prefix(text, '.') ? take_digits(text) : "";
  std::optional<std::int8_t> exponent = 0;
  if (take_prefix(text, 'e') || take_prefix(text, 'E')) {
    take_prefix(text, '+');
    exponent = number_in<std::int8_t>(std::exchange(text, {}));
  }
  if (whole.empty() || !text.empty() || !exponent) {
    return std::nullopt;
  }
  const auto digit = [&](std::size_t place) -> unsigned {
    return place < whole.size()                     ? whole[place] - '0'
           : place - whole.size() < fraction.size() ? fraction[place - whole.size()] - '0'
                                                    : 0;
  };
  const std::ptrdiff_t places = std::ssize(whole) + 3 + *exponent;  // Before the point, in ns.
  std::uint64_t value = 0;
  for (std::ptrdiff_t place = 0; place < places; ++place) {
    if (value >= longest_time / 10) {
      return std::nullopt;
    }
    value = value * 10 + digit(place);
  }
  value += places >= 0 && digit(places) >= 5 ? 1 : 0;
  return static_cast<std::int64_t>(is_negative ? 0 - value : value);
}

}  // namespace

bool read_nanoseconds(const Value& microseconds, std::int64_t& nanoseconds) {
  constexpr std::size_t most_digits = 16;  // So that 64 bits hold the nanoseconds.
  const std::string_view text = microseconds.text;
  if (text.empty()) {
    return false;
  }
  std::uint64_t value = 0;
  const char* at = read_digits(text.data(), value);
  const auto digits = static_cast<std::size_t>(at - text.data());
  value *= 1000;
  if (*at == '.') {
    ++at;
    for (std::uint64_t unit = 100; unit != 0 && Parser::is_digit(*at); unit /= 10) {
      value += unit * (*at++ - '0');
    }
  }
  if (at == text.data() + text.size() && digits != 0 && digits <= most_digits &&
      value < longest_time) [[likely]] {
    nanoseconds = static_cast<std::int64_t>(value);
    return true;
  }
  const std::optional<std::int64_t> other = nanoseconds_in_any_form(text);
  nanoseconds = other.value_or(0);
  return other.has_value();
}

void append_text(TextBuffer& out, const Value& value) {
  std::string_view text = value.text;
  for (std::size_t escape = 0; value.has_escapes && (escape = text.find('\\')) != text.npos;) {
    out << text.substr(0, escape);
    text.remove_prefix(escape);
    take_escape(out, text);
  }
  out << text;
}

std::string text_of(const Value& value) {
  return written_by([&](TextBuffer& out) { append_text(out, value); });
}

void append_strict(TextBuffer& out, const Value& value) {
  if (value.type == Value::Type::object || value.type == Value::Type::array) {
    Parser in(value.text.data());
    copy_strict(out, in);
  } else {
    append_strict_scalar(out, value);
  }
}

}  // namespace tracebraid::json
