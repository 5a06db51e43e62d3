#include "clock/fit/statistics.hpp"

#include <cmath>
#include <utility>

namespace tracebraid::clock {

// Takes out the part of each polynomial of Forsythe's recurrence, which are orthogonal.
double cubic_misfit(std::vector<Point> points, std::span<const double> weights) {
  const double first = points.front().t;
  const double length = std::max(points.back().t - first, 1.0);
  std::vector<double> basis(points.size(), 1);
  std::vector<double> previous(points.size(), 0);
  double previous_norm = 1;
  double misfit = 0;
  for (int degree = 0; degree <= 3; ++degree) {
    double norm = 0;
    double moment = 0;
    double height = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      norm += weights[i] * basis[i] * basis[i];
      moment += weights[i] * basis[i] * basis[i] * (points[i].t - first) / length;
      height += weights[i] * basis[i] * points[i].v;
    }
    if (!(norm > 0)) {
      break;
    }
    misfit = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      points[i].v -= height / norm * basis[i];
      misfit += weights[i] * points[i].v * points[i].v;
      const double next = ((points[i].t - first) / length - moment / norm) * basis[i] -
                          norm / previous_norm * previous[i];
      previous[i] = std::exchange(basis[i], next);
    }
    previous_norm = norm;
  }
  return misfit;
}

Point middle_point(std::span<const Point> points) {
  std::array<Point, 32> copy;
  const std::size_t count = std::min(points.size(), copy.size());
  std::copy_n(points.begin(), count, copy.begin());
  std::nth_element(copy.begin(), copy.begin() + count / 2, copy.begin() + count,
                   [](Point a, Point b) { return a.v < b.v; });
  return copy[count / 2];
}

double robust_slope(std::span<const Point> points) {
  const std::size_t lag = std::max<std::size_t>(points.size() / 8, 1);
  const std::size_t stride = points.size() / 1024 + 1;
  std::vector<double> slopes;
  for (std::size_t i = 0; i + lag < points.size(); i += stride) {
    if (const double run = points[i + lag].t - points[i].t; run > 0) {
      slopes.push_back((points[i + lag].v - points[i].v) / run);
    }
  }
  return median(std::move(slopes));
}

Trend::Trend(std::span<const Point> points) : slope_(robust_slope(points)) {
  constexpr std::size_t run_length = 15;
  const std::size_t runs = std::max<std::size_t>(points.size() / run_length, 1);
  std::vector<double> heights;
  for (std::size_t run = 0; run < runs && !points.empty(); ++run) {
    const std::size_t first = run * points.size() / runs;
    const std::size_t end = (run + 1) * points.size() / runs;
    heights.clear();
    for (const Point point : points.subspan(first, end - first)) {
      heights.push_back(point.v - slope_ * point.t);
    }
    medians_.push_back({points[(first + end) / 2].t, quantile(heights, 0.5)});
  }
}

double Trend::operator()(double t) const {
  if (medians_.empty()) {
    return 0;
  }
  const auto next = std::ranges::upper_bound(medians_, t, {}, &Point::t);
  if (next == medians_.begin() || next == medians_.end()) {
    return slope_ * t + (next == medians_.begin() ? medians_.front() : medians_.back()).v;
  }
  const Point before = next[-1];
  return slope_ * t + before.v + (next->v - before.v) * (t - before.t) / (next->t - before.t);
}

}  // namespace tracebraid::clock
