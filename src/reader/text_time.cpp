#include "reader/text_time.hpp"

#include <array>
#include <chrono>

namespace tracebraid {
namespace {

/// Nanoseconds since 1970 fit 63 bits until 2262.
constexpr int first_year = 1970;
constexpr int last_year = 2261;

[[gnu::always_inline]] inline bool take_decimal(TextCursor& text, TextTime& stamp, int unit_digits,
                                                char point) {
  std::uint64_t whole = 0;
  if (text.take_digits(whole) == 0 || is_decimal_digit(text.peek())) {
    return false;
  }
  std::int64_t fraction = 0;
  stamp.tick = powers_of_ten[std::max(unit_digits, 0)];
  if ((text.peek() == '.' || text.peek() == point) && is_decimal_digit(text.peek(1))) {
    text.skip(1);
    fraction = take_fraction(text, std::max(unit_digits, 0), stamp);
  }
  if (unit_digits < 0) {
    return !__builtin_add_overflow(whole / powers_of_ten[-unit_digits], 0, &stamp.nanoseconds);
  }
  return !__builtin_mul_overflow(whole, powers_of_ten[unit_digits], &stamp.nanoseconds) &&
         !__builtin_add_overflow(stamp.nanoseconds, fraction, &stamp.nanoseconds);
}

/// `text` is after the digits, at an "E". The exponent only moves the point, so they are read anew.
bool apply_exponent(TextCursor& text, TextCursor digits, TextTime& stamp, int unit_digits,
                    char point) {
  TextCursor rest = text;
  rest.skip(1);
  const bool negative = rest.take('-');
  std::uint64_t exponent = 0;
  if (!negative) {
    rest.take('+');
  }
  if (rest.take_digits(exponent, 3) == 0) {
    return true;
  }
  text = rest;
  unit_digits += negative ? -static_cast<int>(exponent) : static_cast<int>(exponent);
  return unit_digits <= most_whole_digits &&
         take_decimal(digits, stamp, std::max(unit_digits, -most_whole_digits), point);
}

/// Takes one of `names`, which have three letters each, in any case and with any further letters.
/// Returns its place from 1, or 0.
unsigned take_name(TextCursor& text, std::string_view names) {
  const auto lower = [&](std::size_t at) { return static_cast<char>(text.peek(at) | 0x20); };
  for (std::size_t at = 0; at < names.size(); at += 3) {
    if (lower(0) == names[at] && lower(1) == names[at + 1] && lower(2) == names[at + 2]) {
      while (lower(0) >= 'a' && lower(0) <= 'z') {
        text.skip(1);
      }
      return static_cast<unsigned>(at / 3 + 1);
    }
  }
  return 0;
}

unsigned take_month(TextCursor& text) {
  return take_name(text, "janfebmaraprmayjunjulaugsepoctnovdec");
}

std::optional<int> take_year(TextCursor& text) {
  TextCursor rest = text;
  std::uint64_t year = 0;
  if (rest.take_digits(year) != 4) {
    return std::nullopt;
  }
  text = rest;
  return static_cast<int>(year);
}

bool take_day(TextCursor& text, unsigned& day) {
  std::uint64_t value = 0;
  const bool found = text.take_digits(value, 2) != 0;
  day = static_cast<unsigned>(value);
  return found;
}

bool take_numeric_date(TextCursor& text, TextTime& stamp, int year) {
  const char separator = text.peek();
  unsigned month = 0;
  unsigned day = 0;
  return (text.take('-') || text.take('/') || text.take('.')) && take_day(text, month) &&
         text.take(separator) && take_day(text, day) && (text.take('T') || text.skip_spaces()) &&
         take_time_of_day(text, stamp) && add_date(stamp, year, month, day);
}

bool take_spelt_date(TextCursor& text, TextTime& stamp) {
  const auto take_gap = [&] { return text.take(", ") || text.take('-') || text.skip_spaces(); };
  unsigned day = 0;
  unsigned month = take_month(text);
  const bool has_day = month != 0
                           ? take_gap() && take_day(text, day)
                           : take_day(text, day) && take_gap() && (month = take_month(text)) != 0;
  if (!has_day || !take_gap()) {
    return false;
  }
  std::optional<int> year = take_year(text);
  if ((year && !take_gap()) || !take_time_of_day(text, stamp)) {
    return false;
  }
  if (TextCursor rest = text; !year && rest.take(' ') && (year = take_year(rest))) {
    text = rest;
  }
  return add_date(stamp, year, month, day);
}

}  // namespace

bool take_number(TextCursor& text, TextTime& stamp, int unit_digits, char point) {
  TextCursor rest = text;
  const bool negative = rest.take('-');
  const TextCursor digits = rest;
  if (!take_decimal(rest, stamp, unit_digits, point) ||
      ((rest.peek() | 0x20) == 'e' && !apply_exponent(rest, digits, stamp, unit_digits, point))) {
    return false;
  }
  stamp.nanoseconds = negative ? -stamp.nanoseconds : stamp.nanoseconds;
  stamp.form =
      stamp.nanoseconds >= earliest_unix_time ? TextTime::Form::utc : TextTime::Form::elapsed;
  text = rest;
  return true;
}

bool add_date(TextTime& stamp, std::optional<int> year, unsigned month, unsigned day) {
  using namespace std::chrono;
  constexpr int leap_year = 2000;
  constexpr sys_days its_start = std::chrono::year(leap_year) / January / 1;
  const year_month_day date(std::chrono::year(year.value_or(leap_year)), std::chrono::month(month),
                            std::chrono::day(day));
  if (!date.ok() || (year && (*year < first_year || *year > last_year)) ||
      stamp.nanoseconds >= nanoseconds_per_day + nanoseconds_per_second) {
    return false;
  }
  stamp.nanoseconds +=
      (sys_days(date) - (year ? sys_days() : its_start)).count() * nanoseconds_per_day;
  stamp.form = year ? TextTime::Form::local_date : TextTime::Form::day_of_year;
  return true;
}

void take_zone(TextCursor& text, TextTime& stamp) {
  constexpr unsigned most_hours = 14;
  if (stamp.form != TextTime::Form::local_date) {
    return;
  }
  TextCursor rest = text;
  const bool is_apart = rest.take(' ');
  const bool is_named = rest.take("UTC") || rest.take("GMT") || (!is_apart && rest.take('Z'));
  const bool is_west = rest.peek() == '-';
  unsigned hours = 0;
  unsigned minutes = 0;
  if (rest.take('+') || rest.take('-')) {
    const bool has_hours = rest.take_two_digits(hours);
    rest.take(':');
    const bool has_minutes = rest.take_two_digits(minutes);
    if (!has_hours || (is_apart && !has_minutes) || hours > most_hours || minutes % 15 != 0 ||
        minutes > 45) {
      return;
    }
  } else if (!is_named) {
    return;
  }
  const std::int64_t offset = (hours * 60 + minutes) * 60 * nanoseconds_per_second;
  stamp.nanoseconds += is_west ? offset : -offset;
  stamp.form = TextTime::Form::utc;
  text = rest;
}

bool take_date(TextCursor& text, TextTime& stamp) {
  TextCursor rest = text;
  if (!is_decimal_digit(rest.peek()) && take_name(rest, "montuewedthufrisatsun") != 0) {
    rest.take(',');
    rest.skip_spaces();
  }
  const std::optional<int> year = take_year(rest);
  if (!(year ? take_numeric_date(rest, stamp, *year) : take_spelt_date(rest, stamp))) {
    return false;
  }
  take_zone(rest, stamp);
  text = rest;
  return true;
}

}  // namespace tracebraid
