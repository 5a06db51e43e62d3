#include "clock/fit/envelope.hpp"

namespace tracebraid::clock {
namespace {

using Points = std::vector<Point>;

double arch(Point a, Point c, double t, double wander) {
  return a.v + (c.v - a.v) * (t - a.t) / (c.t - a.t) + wander / 2 * (t - a.t) * (c.t - t);
}

Points bent_hull(std::span<const Point> ceilings, double wander, double sign = 1) {
  Points hull;
  for (Point point : ceilings) {
    point.v *= sign;
    if (!hull.empty() && point.t <= hull.back().t) {
      point = {hull.back().t, std::min(point.v, hull.back().v)};
      hull.pop_back();
    }
    while (hull.size() >= 2 &&
           hull.back().v >= arch(hull[hull.size() - 2], point, hull.back().t, wander)) {
      hull.pop_back();
    }
    hull.push_back(point);
  }
  return hull;
}

Points mirrored(Points points) {
  std::ranges::reverse(points);
  for (Point& point : points) {
    point.t = -point.t;
  }
  return points;
}

/// The steepest that the offset can be rising at `ceiling`.
double steepest_at(Point ceiling, const Points& negated_floors, double wander) {
  const auto earlier = static_cast<std::size_t>(
      std::ranges::lower_bound(negated_floors, ceiling.t, {}, &Point::t) - negated_floors.begin());
  double slope = HUGE_VAL;
  for (std::size_t back = 1; back <= earlier; back += 1 + back / 8) {
    const Point floor = negated_floors[earlier - back];
    const double run = ceiling.t - floor.t;
    slope = std::min(slope, (ceiling.v + floor.v) / run + wander / 2 * run);
  }
  return slope;
}

/// Further points that the offset passes under, in the silence of `length` after `recent`.
void project(std::span<const Point> recent, double length, const Points& negated_floors,
             RateLimits limits, Points& out) {
  std::vector<double> slopes;
  std::vector<double> times;
  for (const Point point : recent) {
    slopes.push_back(steepest_at(point, negated_floors, limits.wander));
    times.push_back(point.t);
  }
  for (double run = length < horizon ? length / 64 : 1e5; run < length;) {
    times.push_back(recent.back().t + run);
    run *= 1.5;
  }
  for (const double t : times) {
    double lowest = HUGE_VAL;
    for (std::size_t i = 0; i < recent.size() && recent[i].t < t; ++i) {
      const double run = t - recent[i].t;
      const double slope = std::min(slopes[i] + limits.wander / 2 * run, limits.drift);
      lowest = std::min(lowest, recent[i].v + slope * run);
    }
    if (lowest < HUGE_VAL) {
      out.push_back({t, lowest});
    }
  }
}

Points projected_forward(const Points& ceilings, const Points& negated_floors, RateLimits limits) {
  constexpr double sag_worth_cutting = 2000;
  constexpr std::size_t recent_points = 16;
  Points out;
  for (std::size_t end = 1; end <= ceilings.size(); ++end) {
    const bool is_last = end == ceilings.size();
    const double length = is_last ? horizon : ceilings[end].t - ceilings[end - 1].t;
    if (is_last || limits.wander * length * length / 8 > sag_worth_cutting) {
      const std::size_t count = std::min(end, recent_points);
      project({&ceilings[end - count], count}, length, negated_floors, limits, out);
    }
  }
  return out;
}

Points extended(const Points& ceilings, const Points& negated_floors, RateLimits limits) {
  Points all = ceilings;
  for (const Points& more :
       {projected_forward(ceilings, negated_floors, limits),
        mirrored(projected_forward(mirrored(ceilings), mirrored(negated_floors), limits))}) {
    all.insert(all.end(), more.begin(), more.end());
  }
  std::ranges::sort(all, {}, &Point::t);
  return bent_hull(all, limits.wander);
}

bool stays_above(const Points& ceilings, const Points& negated_floors, double wander) {
  std::size_t next = 0;
  for (const Point floor : negated_floors) {
    while (next < ceilings.size() && ceilings[next].t < floor.t) {
      ++next;
    }
    if (next == ceilings.size() || (next == 0 && ceilings[0].t > floor.t)) {
      continue;
    }
    const double ceiling =
        next == 0 ? ceilings[0].v : arch(ceilings[next - 1], ceilings[next], floor.t, wander);
    if (ceiling < -floor.v - 1) {
      return false;
    }
  }
  return true;
}

/// A polygon of tangents around the arches of `hull`.
Points tangent_polygon(const Points& hull, double wander, double sign) {
  constexpr double allowed_excess = 25;
  Points corners;
  for (std::size_t i = 0; i < hull.size(); ++i) {
    corners.push_back({hull[i].t, sign * hull[i].v});
    if (i + 1 == hull.size()) {
      break;
    }
    const double length = hull[i + 1].t - hull[i].t;
    const double sag = wander * length * length / 8;
    const auto parts = static_cast<int>(std::min(std::sqrt(sag / allowed_excess), 3.0)) + 1;
    for (int part = 0; part < parts && sag > 0.5; ++part) {
      const double t = hull[i].t + length * (part + 0.5) / parts;
      corners.push_back(
          {t, sign * (arch(hull[i], hull[i + 1], t, wander) + sag / (parts * parts))});
    }
  }
  return corners;
}

}  // namespace

Envelope::Envelope(std::span<const Point> floors, std::span<const Point> ceilings,
                   RateLimits limits)
    : wander_(limits.wander) {
  const Points low = bent_hull(floors, wander_, -1);
  const Points high = bent_hull(ceilings, wander_);
  negated_floors_ = extended(low, high, limits);
  ceilings_ = extended(high, low, limits);
}

bool Envelope::is_consistent() const {
  return stays_above(ceilings_, negated_floors_, wander_) &&
         stays_above(negated_floors_, ceilings_, wander_);
}

std::vector<Point> Envelope::floor() const { return tangent_polygon(negated_floors_, wander_, -1); }
std::vector<Point> Envelope::ceiling() const { return tangent_polygon(ceilings_, wander_, 1); }

}  // namespace tracebraid::clock
