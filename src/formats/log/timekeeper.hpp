#pragma once

#include <span>
#include <vector>

#include "formats/log/calendar.hpp"
#include "model/time.hpp"

namespace tracebraid::log {

/// An entry's time, as the scan notes it.
struct Moment {
  std::uint64_t position;
  std::int64_t stamp;
  std::uint32_t range;
  bool follows_banner;
};

/// Follows the stamps of one form through a log, and parts them into epochs where the device
/// rebooted. It leaves a few turns from which any entry's time follows without those before it.
class Timekeeper {
public:
  /// Holds for the entries from `position` on.
  struct Turn {
    std::uint64_t position;
    std::uint32_t epoch;
    std::int64_t shift;
  };

  /// Covers the entries of one epoch in one range.
  struct Stay {
    std::uint32_t range;
    std::uint32_t epoch;
    TimeSpan span;
  };

  struct Rules {
    TextTime::Form form = TextTime::Form::elapsed;
    bool is_in_order = false;  ///< As in Grammar.
    std::int64_t second = nanoseconds_per_second;
    std::int64_t hidden_tick = 0;
  };

  Timekeeper(const Rules& rules, const DateSettings& dates)
      : rules_(rules), calendar_(rules.form, dates) {}

  void add(std::span<const Moment> moments);
  void finish();

  [[nodiscard]] const Calendar& calendar() const { return calendar_; }
  [[nodiscard]] std::uint64_t count() const { return count_; }
  [[nodiscard]] std::uint32_t epochs() const { return epoch_ + 1; }
  [[nodiscard]] bool shows_hidden_tick() const {
    return 2 * steps_on_tick_ > steps_ && steps_ >= 8;
  }

  std::vector<Turn> turns;
  std::vector<Stay> stays;
  /// Where a time first fell by more than a second within an epoch.
  std::optional<std::uint64_t> first_fall;

private:
  /// So many entries after a fall must stay down as well. Some producers stamp a line or two with
  /// 0, and noise can change a digit.
  static constexpr std::size_t witnesses = 2;

  void take(std::span<const Moment> from_here);
  [[nodiscard]] bool is_reboot(std::int64_t time, std::span<const Moment> from_here) const;

  Rules rules_;
  Calendar calendar_;
  std::vector<Moment> waiting_;
  std::uint64_t count_ = 0;
  std::uint32_t epoch_ = 0;
  std::int64_t latest_ = 0;
  std::int64_t before_latest_ = 0;
  std::uint64_t steps_ = 0;
  std::uint64_t steps_on_tick_ = 0;
};

}  // namespace tracebraid::log
