#pragma once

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

/// "12.5", "-0.001" or "1.2E-04", in units of 10^`unit_digits` ns. `point` may stand for ".".
bool take_number(TextCursor& text, TextTime& stamp, int unit_digits = 9, char point = '.');

/// "10:12:51", with any fraction after "." or ",". There may be more hours than a day has.
bool take_time_of_day(TextCursor& text, TextTime& stamp);

/// Puts a time of day on a date. False if there is no such date or time.
bool add_date(TextTime& stamp, std::optional<int> year, unsigned month, unsigned day);

/// If "Z", "UTC", "+01:00" or "+0100" follows a local date, takes it and converts the stamp.
void take_zone(TextCursor& text, TextTime& stamp);

/// A date and time in a spelling that can mean only one thing, with its zone if it has one:
/// "2019-05-09T20:02:30,5+0000", "2019/05/09 20:02:30", "Thu May  9 20:02:30 2019",
/// "May 09 20:02:30", "9 May 2019 20:02:30".
bool take_date(TextCursor& text, TextTime& stamp);

}  // namespace tracebraid
