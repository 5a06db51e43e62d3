#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "base/units.hpp"
#include "reader/text_cursor.hpp"

// Times as programs print them. Nothing is rounded through a floating-point number, and nothing
// that the text leaves out is filled in: a TextTime says what is missing.

namespace tracebraid {

inline constexpr std::int64_t nanoseconds_per_day = 86'400 * nanoseconds_per_second;

/// A count of seconds from this on, September 2001, is taken for a Unix time. No device has been up
/// for 31 years, and one with no calendar counts from 1970.
inline constexpr std::int64_t earliest_unix_time = 1'000'000'000 * nanoseconds_per_second;

struct TextTime {
  /// What `nanoseconds` count from.
  enum class Form : std::uint8_t {
    elapsed,      ///< An instant that is not stated, such as the boot.
    counter,      ///< The same, but they are ticks at a rate that is not stated either.
    time_of_day,  ///< Midnight.
    day_of_year,  ///< 1 January, as if in a leap year.
    local_date,   ///< 1970, in a zone that is not stated.
    utc,          ///< The Unix epoch.
  };

  std::int64_t nanoseconds = 0;  ///< Rounded down.
  std::int64_t tick = 1;         ///< What its last digit stands for, in nanoseconds; at least 1.
  Form form = Form::elapsed;
};

inline constexpr int most_whole_digits = 18;
inline constexpr std::array<std::int64_t, most_whole_digits + 1> powers_of_ten = [] {
  std::array<std::int64_t, most_whole_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) {
    powers[i] = 10 * powers[i - 1];
  }
  return powers;
}();

/// Takes the digits after a point. Returns them in units of 10^-`places`, and sets the tick.
[[gnu::always_inline]] inline std::int64_t take_fraction(TextCursor& text, int places,
                                                         TextTime& stamp) {
  std::uint64_t digits = 0;
  const auto count = static_cast<int>(text.take_digits(digits, static_cast<std::size_t>(places)));
  while (is_decimal_digit(text.peek())) {
    text.skip(1);
  }
  stamp.tick = powers_of_ten[places - count];
  return static_cast<std::int64_t>(digits) * stamp.tick;
}

/// "12.5", and nothing more general: nearly all lines of a log take this way or the next.
[[gnu::always_inline]] inline bool take_plain_seconds(TextCursor& text, TextTime& stamp) {
  constexpr unsigned most_digits = 10;
  constexpr std::uint64_t most_seconds = 9'000'000'000;
  TextCursor rest = text;
  std::uint64_t seconds = 0;
  if (rest.take_digits(seconds, most_digits) == 0 || seconds > most_seconds || !rest.take('.')) {
    return false;
  }
  stamp.nanoseconds =
      static_cast<std::int64_t>(seconds) * nanoseconds_per_second + take_fraction(rest, 9, stamp);
  stamp.form =
      stamp.nanoseconds >= earliest_unix_time ? TextTime::Form::utc : TextTime::Form::elapsed;
  text = rest;
  return true;
}

/// "10:12:51", with any fraction after "." or ",". There may be more hours than a day has.
[[gnu::always_inline]] inline bool take_time_of_day(TextCursor& text, TextTime& stamp) {
  constexpr unsigned leap_second = 60;
  TextCursor rest = text;
  std::uint64_t hours = 0;
  unsigned minutes = 0;
  unsigned seconds = 0;
  if (rest.take_digits(hours, 6) == 0 || !rest.take(':') || !rest.take_two_digits(minutes) ||
      !rest.take(':') || !rest.take_two_digits(seconds) || minutes > 59 || seconds > leap_second) {
    return false;
  }
  stamp = {
      static_cast<std::int64_t>((hours * 60 + minutes) * 60 + seconds) * nanoseconds_per_second,
      nanoseconds_per_second, TextTime::Form::time_of_day};
  if ((rest.peek() == '.' || rest.peek() == ',') && is_decimal_digit(rest.peek(1))) {
    rest.skip(1);
    stamp.nanoseconds += take_fraction(rest, 9, stamp);
  }
  text = rest;
  return true;
}

/// "12.5", "-0.001" or "1.2E-04", in units of 10^`unit_digits` ns. `point` may stand for ".".
bool take_number(TextCursor& text, TextTime& stamp, int unit_digits = 9, char point = '.');

/// Puts a time of day on a date. False if there is no such date or time.
bool add_date(TextTime& stamp, std::optional<int> year, unsigned month, unsigned day);

/// If "Z", "UTC", "+01:00" or "+0100" follows a local date, takes it and converts the stamp.
void take_zone(TextCursor& text, TextTime& stamp);

/// A date and time in a spelling that can mean only one thing, with its zone if it has one:
/// "2019-05-09T20:02:30,5+0000", "2019/05/09 20:02:30", "Thu May  9 20:02:30 2019",
/// "May 09 20:02:30", "9 May 2019 20:02:30".
bool take_date(TextCursor& text, TextTime& stamp);

}  // namespace tracebraid
