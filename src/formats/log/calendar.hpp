#pragma once

#include <cctz/time_zone.h>

#include <chrono>
#include <optional>
#include <string_view>

#include "reader/text_time.hpp"

namespace tracebraid::log {

/// What the user says that a log's dates leave out.
struct DateSettings {
  std::optional<int> year;                   ///< Of the first entry.
  std::optional<std::chrono::sys_days> day;  ///< The same.
  std::optional<cctz::time_zone> zone;
};

/// "UTC", "+01:00", "Europe/Berlin", or "local" for that of this machine.
[[nodiscard]] std::optional<cctz::time_zone> parse_zone(const std::string& name);
/// "2024-06-19".
[[nodiscard]] std::optional<std::chrono::sys_days> parse_day(const std::string& text);

/// Completes the stamps of one form, in the order of the log: it follows them over midnight, New
/// Year and the changes of a zone.
class Calendar {
public:
  Calendar(TextTime::Form form, const DateSettings& settings);

  /// What to add to a stamp.
  [[nodiscard]] std::int64_t shift(std::int64_t stamp) {
    if (stamp < period_start_ || stamp - period_start_ >= period_) [[unlikely]] {
      turn_to(stamp);
    }
    return shift_;
  }

  /// What the shifted stamps still lack, such as "no year and no zone". Empty if they are in UTC,
  /// or are no dates.
  [[nodiscard]] std::string_view missing() const;
  [[nodiscard]] bool gives_utc() const;
  /// A stamp was in the hour that a zone has twice.
  [[nodiscard]] bool has_met_repeated_hour() const { return has_met_repeated_hour_; }

private:
  void turn_to(std::int64_t stamp);
  std::int64_t day_shift(std::int64_t stamp);
  std::int64_t year_shift(std::int64_t stamp);
  std::int64_t zone_shift(std::int64_t local);
  [[nodiscard]] bool has_date() const;

  TextTime::Form form_;
  DateSettings settings_;
  std::int64_t period_start_ = 0;  // In it, the shift cannot change.
  std::int64_t period_ = 0;
  std::int64_t shift_ = 0;
  int turns_ = 0;  // Days or years since the first entry.
  bool has_leap_day_ = false;
  bool has_met_repeated_hour_ = false;
};

}  // namespace tracebraid::log
