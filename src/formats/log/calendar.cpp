#include "formats/log/calendar.hpp"

#include "model/time.hpp"

namespace tracebraid::log {
namespace {

using Form = TextTime::Form;

/// All zones change their offset at a full quarter of an hour.
constexpr std::int64_t quarter_hour = 900 * nanoseconds_per_second;
constexpr std::int64_t leap_year_days = 366;
constexpr std::int64_t leap_day = 59;  // From 0.
/// So that no number of turns takes a time out of range.
constexpr int last_calendar_year = 2260;
constexpr int most_days = 36'500;

/// +1 where a stamp has fallen by more than half a cycle. -1 where it has risen by nearly a whole
/// one, for an entry from just before the turn that was written just after it.
int turn_between(std::int64_t before, std::int64_t after, std::int64_t cycle) {
  return before - after > cycle / 2 ? 1 : after - before > cycle - cycle / 24 ? -1 : 0;
}

std::int64_t nanoseconds_at(std::chrono::sys_days day) {
  return day.time_since_epoch().count() * nanoseconds_per_day;
}

}  // namespace

std::optional<cctz::time_zone> parse_zone(const std::string& name) {
  TextTime midnight{0, 1, Form::local_date};
  TextCursor text(name);
  take_zone(text, midnight);
  if (midnight.form == Form::utc && text.empty()) {
    return cctz::fixed_time_zone(cctz::seconds(-midnight.nanoseconds / nanoseconds_per_second));
  }
  if (name == "local") {
    return cctz::local_time_zone();
  }
  // cctz would take any path.
  const bool is_name = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
  cctz::time_zone zone;
  return is_name && cctz::load_time_zone(name, &zone) ? std::optional(zone) : std::nullopt;
}

std::optional<std::chrono::sys_days> parse_day(const std::string& text) {
  const std::string midnight = text + " 00:00:00";
  TextCursor rest(midnight);
  TextTime stamp;
  if (!take_date(rest, stamp) || !rest.empty() || stamp.form != Form::local_date) {
    return std::nullopt;
  }
  return std::chrono::sys_days(std::chrono::days(stamp.nanoseconds / nanoseconds_per_day));
}

Calendar::Calendar(TextTime::Form form, const DateSettings& settings)
    : form_(form), settings_(settings) {
  if (settings.day && !settings.year) {
    settings_.year = static_cast<int>(std::chrono::year_month_day(*settings.day).year());
  }
  if (form == Form::elapsed || form == Form::counter || form == Form::utc) {
    period_ = end_of_time;
  }
}

bool Calendar::has_date() const {
  return form_ == Form::local_date || (form_ == Form::day_of_year && settings_.year) ||
         (form_ == Form::time_of_day && settings_.day);
}

bool Calendar::gives_utc() const { return form_ == Form::utc || (has_date() && settings_.zone); }

std::string_view Calendar::missing() const {
  if (period_ == end_of_time || gives_utc()) {
    return "";
  }
  if (has_date()) {
    return "zone";
  }
  if (form_ == Form::day_of_year) {
    return settings_.zone ? "year" : "year and zone";
  }
  return settings_.zone ? "date" : "date and zone";
}

void Calendar::turn_to(std::int64_t stamp) {
  if (period_ == end_of_time) {
    return;
  }
  std::int64_t shift = form_ == Form::time_of_day   ? day_shift(stamp)
                       : form_ == Form::day_of_year ? year_shift(stamp)
                                                    : 0;
  shift = stamp > end_of_time - nanoseconds_per_day - std::max<std::int64_t>(shift, 0) ? 0 : shift;
  shift_ = shift + (gives_utc() ? zone_shift(stamp + shift) : 0);
  period_start_ = stamp / quarter_hour * quarter_hour;
  period_ = quarter_hour;
}

std::int64_t Calendar::day_shift(std::int64_t stamp) {
  turns_ += period_ == 0 ? 0 : turn_between(period_start_, stamp, nanoseconds_per_day);
  turns_ = std::clamp(turns_, 0, most_days);
  const std::chrono::sys_days last = std::chrono::year(last_calendar_year) / 1 / 1;
  return nanoseconds_at(
      std::min(settings_.day.value_or(std::chrono::sys_days()) + std::chrono::days(turns_), last));
}

// With no year given, it counts from 1970, and only a 29 February in the log makes a leap year.
std::int64_t Calendar::year_shift(std::int64_t stamp) {
  const int turn =
      period_ == 0 ? 0 : turn_between(period_start_, stamp, leap_year_days * nanoseconds_per_day);
  turns_ = std::max(turns_ + turn, 0);
  const std::int64_t day = stamp / nanoseconds_per_day;
  const std::chrono::year year(
      std::min(settings_.year.value_or(1970) + turns_, last_calendar_year));
  has_leap_day_ = (has_leap_day_ && turn == 0) || day == leap_day;
  const bool is_leap = settings_.year ? year.is_leap() : has_leap_day_;
  return nanoseconds_at(year / 1 / 1) - (!is_leap && day > leap_day ? nanoseconds_per_day : 0);
}

/// Of an hour that comes twice it takes the first, unless that lies before the entry before.
std::int64_t Calendar::zone_shift(std::int64_t local) {
  const std::int64_t seconds = local / nanoseconds_per_second;
  const cctz::time_zone::civil_lookup found =
      settings_.zone->lookup(cctz::civil_second() + seconds);
  const auto shift_to = [&](const auto& instant) {
    return (instant.time_since_epoch().count() - seconds) * nanoseconds_per_second;
  };
  if (found.kind != cctz::time_zone::civil_lookup::REPEATED) {
    return shift_to(found.pre);
  }
  has_met_repeated_hour_ = true;
  const bool is_second =
      period_ != 0 && local + shift_to(found.pre) < period_start_ + shift_ - quarter_hour;
  return shift_to(is_second ? found.post : found.pre);
}

}  // namespace tracebraid::log
