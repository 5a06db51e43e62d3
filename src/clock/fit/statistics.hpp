#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "base/bytes.hpp"
#include "model/time.hpp"

namespace tracebraid::clock {

/// A double holds a date only to 256 ns, so times are subtracted first.
[[nodiscard]] inline double minus(Time a, Time b) {
  Time difference = 0;
  return __builtin_sub_overflow(a, b, &difference) ? static_cast<double>(a) - static_cast<double>(b)
                                                   : static_cast<double>(difference);
}

/// The value with this share of `values` below it; 0 if there are none. Reorders them.
[[nodiscard]] inline double quantile(std::span<double> values, double share) {
  if (values.empty()) {
    return 0;
  }
  const auto rank = static_cast<std::size_t>(share * static_cast<double>(values.size()));
  const auto place = values.begin() + std::min(rank, values.size() - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

[[nodiscard]] inline double median(std::vector<double> values) { return quantile(values, 0.5); }

/// The offset `v` between two clocks at the time `t`, both in nanoseconds from some near origin.
struct Point {
  double t = 0;
  double v = 0;
};

/// How far `middle` lies above the line through the other two, which differ in time. Unlike a
/// difference of offsets, it does not depend on the rate.
[[nodiscard]] inline double kink_at(Point before, Point middle, Point after) {
  return middle.v - before.v - (after.v - before.v) * (middle.t - before.t) / (after.t - before.t);
}

/// The weighted sum of squared residuals of the best cubic through points in order of time.
[[nodiscard]] double cubic_misfit(std::vector<Point> points, std::span<const double> weights);

/// The point of middle height among a few neighbours.
[[nodiscard]] Point middle_point(std::span<const Point> points);

/// A slope that outliers and a few steps do not disturb. `points` are in order of time.
[[nodiscard]] double robust_slope(std::span<const Point> points);

/// Follows the middle of noisy points, in order of time, through the medians of short runs.
class Trend {
public:
  explicit Trend(std::span<const Point> points);

  [[nodiscard]] double operator()(double t) const;

private:
  double slope_;
  std::vector<Point> medians_;  // With the slope taken out.
};

}  // namespace tracebraid::clock
