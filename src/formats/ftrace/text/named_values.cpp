#include "formats/ftrace/text/named_values.hpp"

#include <array>
#include <limits>

#include "base/text.hpp"
#include "formats/ftrace/cursor.hpp"

namespace tracebraid::ftrace {
namespace {

/// The largest tracepoints have about 30. What follows stays in the last value.
constexpr int most_named_values = 64;

const std::string free_text_field = "text";

/// A task may be called "1234".
bool is_always_text(std::string_view name) {
  return name.ends_with("comm") || name.ends_with("name");
}

/// A pointer is printed with all of its digits and no "0x".
bool looks_like_pointer(std::string_view value) {
  const bool is_decimal = std::ranges::all_of(value, is_digit);
  return (value.size() == 16 ? !is_decimal || value[0] == '0' : value.size() == 8 && !is_decimal) &&
         value.find_first_not_of("0123456789abcdef") == value.npos;
}

bool add_number(const std::string& name, std::string_view value, NumberBase base, RowBuilder& row) {
  const bool is_hexadecimal =
      base == NumberBase::hexadecimal || value.starts_with("0x") || looks_like_pointer(value);
  Cursor in{value};
  std::uint64_t number = 0;
  bool is_number = false;
  if (name == "dev") {
    const bool is_bracketed = in.take("(");
    is_number = in.take_device(number);
    in.take(is_bracketed ? ")" : "");
  }
  is_number = is_number || (is_hexadecimal ? in.take_hexadecimal(number) : in.take_signed(number));
  // A unit or an explanation may follow: "320327 [ns]".
  if (!is_number || !(in.rest.empty() || (in.rest.starts_with(" [") && in.rest.ends_with(']')))) {
    return false;
  }
  const bool is_large = number > std::numeric_limits<std::int64_t>::max() && value[0] != '-';
  const FieldType decimal = is_large ? FieldType::unsigned_integer : FieldType::signed_integer;
  row.field(name, is_hexadecimal ? FieldType::address : decimal, number);
  return true;
}

void add_value(std::string_view name, std::string_view value, NumberBase base, RowBuilder& row) {
  value = trim(value);
  value.remove_suffix(value.ends_with(',') ? 1 : 0);
  const std::string& field = name.empty() ? free_text_field : row.name(name);
  if (name.empty() ? !value.empty()
                   : is_always_text(name) || !add_number(field, value, base, row)) {
    row.text(field, value);
  }
}

/// The next name that starts a word of `text` and has `sign` after it.
std::string_view find_name(std::string_view text, std::size_t from, std::string_view sign) {
  for (std::size_t end = text.find(sign, from); end != text.npos; end = text.find(sign, end + 1)) {
    std::size_t start = end;
    while (start > from && is_word_character(text[start - 1])) {
      --start;
    }
    if (start != end && !is_digit(text[start]) && (start == 0 || text[start - 1] == ' ')) {
      return text.substr(start, end - start);
    }
  }
  return {};
}

void add_signed_pairs(std::string_view text, std::string_view sign, NumberBase base,
                      RowBuilder& row) {
  std::string_view name;
  std::size_t value = 0;
  for (int count = 0; count < most_named_values; ++count) {
    const std::string_view next = find_name(text, value, sign);
    if (next.empty()) {
      break;
    }
    const auto start = static_cast<std::size_t>(next.data() - text.data());
    add_value(name, text.substr(value, start - value), base, row);
    name = next;
    value = start + next.size() + sign.size();
  }
  add_value(name, text.substr(value), base, row);
}

/// Calls `visit(name, value)` while the words are by turns a name and a number, and returns whether
/// they all are.
template <typename Visit>
bool for_each_spaced_pair(std::string_view text, Visit visit) {
  Cursor in{text};
  for (int count = 0; count < most_named_values && !in.rest.empty(); ++count) {
    const std::string_view name = in.take_word();
    const bool is_spaced = in.skip_spaces() != 0;
    const std::string_view value = in.take_while([](char c) { return c != ' '; });
    std::uint64_t number = 0;
    if (name.empty() || is_digit(name[0]) || !is_spaced || !Cursor{value}.take_signed(number)) {
      return false;
    }
    visit(name, value);
    in.skip_spaces();
  }
  return in.rest.empty();
}

}  // namespace

void add_named_values(std::string_view text, NumberBase base, RowBuilder& row) {
  Cursor first{text};
  first.take_word();
  for (const std::string_view sign : {"=", " = ", ": "}) {
    if (first.rest.starts_with(sign) && first.rest.size() != text.size()) {
      add_signed_pairs(text, sign, base, row);
      return;
    }
  }
  if (for_each_spaced_pair(text, [](std::string_view, std::string_view) {})) {
    for_each_spaced_pair(text, [&](std::string_view name, std::string_view value) {
      add_value(name, value, base, row);
    });
  } else {
    add_signed_pairs(text, "=", base, row);
  }
}

}  // namespace tracebraid::ftrace
