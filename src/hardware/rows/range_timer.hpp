#pragma once

#include <algorithm>
#include <cstdint>

#include "model/batch.hpp"

namespace tracebraid::coresight {

/// Tells how long the ranges of one stream took. A range is stamped where it ends, so it begins
/// where the one before it ended. The time in a gap is nobody's.
class RangeTimer {
public:
  /// Returns the nanoseconds of the range that lie after `from`.
  std::uint64_t take_range(const Row& row, Time from = no_time) {
    const Time begin = goes_on(row) ? std::min(std::max(time_, from), row.time) : row.time;
    time_ = row.time;
    clock_ = row.clock;
    return static_cast<std::uint64_t>(row.time) - static_cast<std::uint64_t>(begin);
  }
  void take_gap() { time_ = no_time; }
  /// The first event after a gap says when the trace resumed.
  void take_other(const Row& row) {
    if (!goes_on(row)) {
      take_range(row);
    }
  }

private:
  [[nodiscard]] bool goes_on(const Row& row) const {
    return time_ != no_time && clock_ == row.clock;
  }

  Time time_ = no_time;
  ClockIndex clock_ = no_clock;
};

}  // namespace tracebraid::coresight
