#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {

/// A weighted least-squares line, as the sums that it is made of. Weights are inverse variances.
struct LineFit {
  std::size_t count = 0;
  double weight = 0;
  Point centre;
  double spread = 0;  ///< The weighted sum of squares of t about the centre.
  double slope = 0;

  [[nodiscard]] double operator()(double t) const { return centre.v + slope * (t - centre.t); }
  [[nodiscard]] double variance_at(double t) const {
    return 1 / weight + (t - centre.t) * (t - centre.t) * slope_variance();
  }
  [[nodiscard]] double slope_variance() const { return spread > 0 ? 1 / spread : 0; }
  /// Of one point.
  [[nodiscard]] double noise() const;

  /// Takes in the points of `other`, and returns by how much the sum of squared residuals grows.
  double absorb(const LineFit& other);
};

/// Points in order of time, each with the noise around it.
class Series {
public:
  /// Measures the noise, which is taken to be no less than `least_noise`.
  Series(std::vector<Point> points, double least_noise);

  [[nodiscard]] std::size_t size() const { return points_.size(); }
  [[nodiscard]] Point operator[](std::size_t i) const { return points_[i]; }
  [[nodiscard]] double usual_noise() const { return usual_noise_; }
  [[nodiscard]] double weight(std::size_t i) const;
  /// The first point from number `start` on that is not before `t`.
  [[nodiscard]] std::size_t first_from(double t, std::size_t start) const {
    return std::ranges::lower_bound(points_.begin() + start, points_.end(), t, {}, &Point::t) -
           points_.begin();
  }
  [[nodiscard]] LineFit alone(std::size_t i) const { return {1, weight(i), points_[i]}; }

  /// The squared distance of a point from `line`, in sigmas.
  [[nodiscard]] double misfit(std::size_t i, const LineFit& line) const {
    const double residual = points_[i].v - line(points_[i].t);
    return residual * residual * weight(i);
  }
  [[nodiscard]] bool is_on(std::size_t i, const LineFit& line) const;

private:
  std::vector<Point> points_;
  double usual_noise_ = 0;
  std::vector<double> weights_;  // One for each run of points.
};

/// Consecutive points that lie on a line, but for outliers. The first and the last are none.
struct Segment {
  std::size_t first = 0;
  std::size_t last = 0;
  LineFit line;
};

/// As few straight runs as explain the series, in order. Points that fit none are in none.
[[nodiscard]] std::vector<Segment> find_segments(const Series& series);

}  // namespace tracebraid::clock
