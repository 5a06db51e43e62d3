#include "clock/maps/polyline.hpp"

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

// A knot this far out carries the slope of an open end to 15 digits.
constexpr double open_end = 0x1p50;

double drift_between(Knot a, Knot b) {
  const Int128 run = Int128{b.x} - a.x;
  return static_cast<double>(Int128{b.y} - a.y - run) / static_cast<double>(run);
}

/// Sorts the places of a new polyline's knots, and makes its end segments long.
void settle_places(std::vector<Time>& places) {
  std::ranges::sort(places);
  places.erase(std::unique(places.begin(), places.end()), places.end());
  if (minus(places.back(), places[places.size() - 2]) < open_end / 4) {
    places.push_back(moved(places.back(), open_end));
  }
  if (minus(places[1], places[0]) < open_end / 4) {
    places.insert(places.begin(), moved(places[0], -open_end));
  }
}

/// Adds each x at which the line through `a` and `b` meets a knot of `outer` from `low` to `high`.
void add_preimages(Knot a, Knot b, Time low, Time high, std::span<const Knot> outer,
                   std::vector<Time>& places) {
  if (a.y == b.y) {
    return;
  }
  const double inverse_drift = drift_between({a.y, a.x}, {b.y, b.x});
  for (auto knot = std::ranges::lower_bound(outer, low, {}, &Knot::x);
       knot != outer.end() && knot->x <= high; ++knot) {
    const Time x = Line{{a.y, a.x}, inverse_drift}(knot->x);
    places.push_back(x);
    if (knot + 1 != outer.end() && knot[1].x - 1 == knot->x) {
      places.push_back(moved(x, -1));
    }
    if (knot != outer.begin() && knot[-1].x + 1 == knot->x) {
      places.push_back(moved(x, 1));
    }
  }
}

bool has_knot(const Polyline& line, Time x) {
  return std::ranges::binary_search(line.knots(), x, {}, &Knot::x);
}

/// The lesser of the two for `sign` 1, and the greater for -1.
Polyline pointwise(const Polyline& a, const Polyline& b, double sign) {
  std::vector<Time> places;
  for (const Polyline* line : {&a, &b}) {
    for (const Knot knot : line->knots()) {
      places.push_back(knot.x);
    }
  }
  settle_places(places);

  std::vector<Knot> knots;
  const auto keep = [&](Time x) {
    knots.push_back({x, sign > 0 ? std::min(a(x), b(x)) : std::max(a(x), b(x))});
  };
  double previous_lead = 0;
  for (std::size_t i = 0; i < places.size(); ++i) {
    const Time x = places[i];
    const double lead = sign * minus(b(x), a(x));  // Above zero, `a` wins.
    if (lead * previous_lead < 0) {
      const double run = minus(x, places[i - 1]) * previous_lead / (previous_lead - lead);
      const Time crossing = std::min(moved(places[i - 1], std::floor(run)), x - 1);
      keep(crossing);
      keep(crossing + 1);
    }
    if (i == 0 || i + 1 == places.size() || lead == 0 || has_knot(lead > 0 ? a : b, x)) {
      keep(x);
    }
    previous_lead = lead;
  }
  return Polyline(std::move(knots));
}

}  // namespace

Time Line::far_away(Time x) const {
  if (drift == -1) {
    return anchor.y;
  }
  const Int128 run = Int128{x} - anchor.x;
  const double gain = std::clamp(static_cast<double>(run) * drift, -1e20, 1e20);
  return saturated(anchor.y + run + static_cast<Int128>(gain));
}

Polyline::Polyline(std::vector<Knot> knots) : knots_(std::move(knots)) {
  const auto stalls = [](Knot kept, Knot next) { return next.x <= kept.x; };
  knots_.erase(std::unique(knots_.begin(), knots_.end(), stalls), knots_.end());
  if (knots_.empty()) {
    knots_.emplace_back();
  }
  if (const Knot only = knots_[0]; knots_.size() == 1) {
    const bool has_room = only.x < end_of_time && only.y < end_of_time;
    knots_.insert(has_room ? knots_.end() : knots_.begin(),
                  {moved(only.x, has_room ? 1 : -1), moved(only.y, has_room ? 1 : -1)});
  }
}

Line Polyline::line_at(Time x) const {
  const auto next = std::ranges::upper_bound(knots_, x, {}, &Knot::x);
  const auto end = std::clamp(next, knots_.begin() + 1, knots_.end() - 1);
  return {next == knots_.end() ? *end : end[-1], drift_between(end[-1], *end)};
}

std::optional<Time> Polyline::as_shift() const {
  const Int128 distance = Int128{knots_[0].y} - knots_[0].x;
  const bool shifts =
      distance == saturated(distance) &&
      std::ranges::all_of(knots_, [&](Knot knot) { return Int128{knot.y} - knot.x == distance; });
  return shifts ? std::optional(saturated(distance)) : std::nullopt;
}

bool Polyline::is_constant() const {
  return std::ranges::all_of(knots_, [&](Knot knot) { return knot.y == knots_[0].y; });
}

void Polyline::copy_part(Time first, Time last, std::vector<Knot>& out) const {
  if (first > last) {
    return;
  }
  const Time begin = first != infinitely_early ? first
                     : last > knots_.front().x ? knots_.front().x
                                               : moved(last, -open_end);
  const Time end = last != infinitely_late   ? last
                   : first < knots_.back().x ? knots_.back().x
                                             : moved(first, open_end);
  out.push_back({begin, (*this)(begin)});
  for (auto knot = std::ranges::upper_bound(knots_, begin, {}, &Knot::x);
       knot != knots_.end() && knot->x < end; ++knot) {
    out.push_back(*knot);
  }
  out.push_back({end, (*this)(end)});
}

Polyline Polyline::never_falling() const {
  std::vector<Knot> knots{knots_[0]};
  for (std::size_t i = 1; i < knots_.size(); ++i) {
    const Knot before = knots_[i - 1];
    const Knot knot = knots_[i];
    const Time level = knots.back().y;
    if (before.y < level && knot.y > level) {
      const double run = minus(knot.x, before.x) * minus(level, before.y) / minus(knot.y, before.y);
      knots.push_back({std::min(moved(before.x, run), knot.x - 1), level});
    }
    knots.push_back({knot.x, std::max(knot.y, level)});
  }
  return Polyline(std::move(knots));
}

Polyline Polyline::never_overshooting() const {
  const auto mirrored = [](const Polyline& line) {
    std::vector<Knot> knots(line.knots_.size());
    std::ranges::transform(line.knots_, knots.rbegin(), [](Knot knot) {
      return Knot{-1 - knot.x, -1 - knot.y};
    });
    return Polyline(std::move(knots));
  };
  return mirrored(mirrored(*this).never_falling());
}

Polyline compose(const Polyline& outer, const Polyline& inner) {
  if (outer.is_constant()) {
    return outer;
  }
  const std::span<const Knot> path = inner.knots();
  std::vector<Knot> knots;
  if (const std::optional<Time> distance = outer.as_shift()) {
    for (const Knot knot : path) {
      const bool infinite = knot.y == infinitely_late || knot.y == infinitely_early;
      knots.push_back({knot.x, infinite ? knot.y : saturated(Int128{knot.y} + *distance)});
    }
    return Polyline(std::move(knots));
  }

  std::vector<Time> places{path[0].x};
  for (std::size_t i = 1; i < path.size(); ++i) {
    const Knot a = path[i - 1];
    const Knot b = path[i];
    const bool rises = a.y < b.y;
    const Time low = i == 1 && rises ? infinitely_early : std::min(a.y, b.y);
    const Time high = i + 1 == path.size() && rises ? infinitely_late : std::max(a.y, b.y);
    if (b.x - 1 > a.x || path.size() == 2) {
      add_preimages(a, b, low, high, outer.knots(), places);
    }
    places.push_back(b.x);
  }
  settle_places(places);
  for (const Time x : places) {
    knots.push_back({x, outer(inner(x))});
  }
  return Polyline(std::move(knots));
}

Time first_reaching(const Polyline& line, Time y) {
  const std::span<const Knot> knots = line.knots();
  const auto next = std::clamp(std::ranges::lower_bound(knots, y, {}, &Knot::y), knots.begin() + 1,
                               knots.end() - 1);
  if (next->y == next[-1].y) {
    return y <= next->y ? infinitely_early : infinitely_late;
  }
  const Knot near = minus(y, next[-1].y) < minus(next->y, y) ? next[-1] : *next;
  return moved(near.x, minus(y, near.y) * minus(next->x, next[-1].x) / minus(next->y, next[-1].y));
}

Polyline lesser(const Polyline& a, const Polyline& b) { return pointwise(a, b, 1); }
Polyline greater(const Polyline& a, const Polyline& b) { return pointwise(a, b, -1); }

double greatest_excess(const Polyline& a, const Polyline& b) {
  double excess = -HUGE_VAL;
  for (const Polyline* line : {&a, &b}) {
    for (const Knot knot : line->knots()) {
      excess = std::max(excess, minus(a(knot.x), b(knot.x)));
    }
  }
  return excess;
}

}  // namespace tracebraid::clock
