#pragma once

#include <cmath>
#include <span>
#include <vector>

#include "clock/fit/statistics.hpp"

// Guaranteed limits on an offset v(t), from points that it passes under and points that it passes
// over, and one assumption: |v''| <= K.
//
// Between two points a and c that it passes under, v can rise at most K/2 (t - a)(c - t) above
// their chord. So only the lower hull of those points counts, in that bent sense, and one scan
// finds it. Beyond a point b that it passes under, an earlier point a that it passes over limits
// the slope: v'(b) <= (b.v - a.v) / (b.t - a.t) + K/2 (b.t - a.t). That carries the limit into
// silences and past the ends. With K = 1 ppm/s, 10 s from the evidence adds 50 us.

namespace tracebraid::clock {

/// About six days from the evidence, the limits are too wide to mean anything.
inline constexpr double horizon = 0x1p49;

struct RateLimits {
  double wander = 0;        ///< K, per nanosecond.
  double drift = HUGE_VAL;  ///< A limit on |v'|, for when the points give none.
};

class Envelope {
public:
  /// Both lists are in order of time, and either may be empty.
  Envelope(std::span<const Point> floors, std::span<const Point> ceilings, RateLimits limits);

  /// False if no offset can meet all the points, which disproves a point or the assumption.
  [[nodiscard]] bool is_consistent() const;

  /// The corners of a line that the offset stays above, or below. Beyond them nothing is known.
  [[nodiscard]] std::vector<Point> floor() const;
  [[nodiscard]] std::vector<Point> ceiling() const;

private:
  double wander_;
  std::vector<Point> negated_floors_;  // Upside down, the floor is a ceiling too.
  std::vector<Point> ceilings_;
};

}  // namespace tracebraid::clock
