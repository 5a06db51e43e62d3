#include "clock/maps/relation.hpp"

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

// A bound of years is what is left of an infinite one after arithmetic.
constexpr double widest_bound = 0x1p56;

std::vector<Time> knot_places(const Relation& relation) {
  std::vector<Time> places;
  for (const Polyline* line : {&relation.estimate, &relation.lower, &relation.upper}) {
    const auto sorted = static_cast<std::ptrdiff_t>(places.size());
    for (const Knot knot : line->knots()) {
      places.push_back(knot.x);
    }
    std::inplace_merge(places.begin(), places.begin() + sorted, places.end());
  }
  places.erase(std::unique(places.begin(), places.end()), places.end());
  return places;
}

/// Part of a relation on which both the time and its bound are linear.
struct Stretch {
  TimeSpan span;
  Line line;
  double bound = -1;  ///< At the start of the span; below zero, there is none.
  double growth = 0;

  [[nodiscard]] double bound_at(Time x) const {
    return bound + growth * static_cast<double>(x - span.first);
  }
};

/// No knot of `relation` lies in `span` but at its start.
Stretch stretch_of(const Relation& relation, TimeSpan span) {
  constexpr double rounding = 2;
  Stretch stretch{.span = span, .line = relation.estimate.line_at(span.first)};
  const std::int64_t first = relation.bound_at(span.first);
  const std::int64_t last = relation.bound_at(span.last);
  if (first != no_bound && last != no_bound && minus(span.last, span.first) < 0x1p62) {
    stretch.bound = static_cast<double>(first) + rounding;
    stretch.growth = minus(last, first) / std::max(minus(span.last, span.first), 1.0);
  }
  return stretch;
}

class FittedMap final : public ClockMap {
public:
  FittedMap(const Nominal& nominal, const Relation& relation)
      : nominal_(nominal),
        runs_backwards_(!std::ranges::is_sorted(relation.estimate.knots(), {}, &Knot::y)) {
    const std::vector<Time> places = knot_places(relation);
    stretches_.push_back(
        {.span = {no_time, places[0] - 1}, .line = relation.estimate.line_at(no_time)});
    for (std::size_t i = 0; i < places.size(); ++i) {
      stretches_.push_back(stretch_of(
          relation, {places[i], i + 1 < places.size() ? places[i + 1] - 1 : end_of_time}));
    }
  }

  void place(std::span<Row> rows) const override {
    const Nominal nominal = nominal_;
    Stretch stretch{.span = {1, 0}};
    std::size_t index = 0;
    for (Row& row : rows) {
      const Time x = nominal(row.reading);
      if (!stretch.span.contains(x)) [[unlikely]] {
        const bool is_next =
            index + 1 < stretches_.size() && stretches_[index + 1].span.contains(x);
        index = is_next ? index + 1 : find(x);
        stretch = stretches_[index];
      }
      row.time = stretch.line(x);
      if (stretch.bound < 0 || row.error == no_bound) [[unlikely]] {
        row.error = no_bound;
        continue;
      }
      double bound = stretch.bound_at(x);
      if (row.error != 0) {
        bound +=
            static_cast<double>(nominal.duration(row.error)) * std::abs(1 + stretch.line.drift);
      }
      row.error = bound < widest_bound ? static_cast<std::int64_t>(bound) : no_bound;
    }
  }

  [[nodiscard]] TimeSpan cover(Reading first, Reading last) const override {
    const TimeSpan own{nominal_(first), nominal_(last)};
    TimeSpan covered{place_one(first).time, place_one(last).time};
    for (std::size_t i = find(own.first); runs_backwards_ && i <= find(own.last); ++i) {
      const Stretch& stretch = stretches_[i];
      for (const Time x :
           {std::max(stretch.span.first, own.first), std::min(stretch.span.last, own.last)}) {
        covered = {std::min(covered.first, stretch.line(x)),
                   std::max(covered.last, stretch.line(x))};
      }
    }
    return covered;
  }

private:
  [[nodiscard]] std::size_t find(Time x) const {
    const auto ends_before = [x](const Stretch& stretch) { return stretch.span.last < x; };
    return std::ranges::partition_point(stretches_, ends_before) - stretches_.begin();
  }

  Nominal nominal_;
  bool runs_backwards_;
  std::vector<Stretch> stretches_;
};

}  // namespace

Relation Relation::shift(Time distance, std::int64_t bound) {
  if (bound == no_bound) {
    return {.estimate = Polyline::shift(distance)};
  }
  return {Polyline::shift(distance), Polyline::shift(saturated(Int128{distance} - bound)),
          Polyline::shift(saturated(Int128{distance} + bound))};
}

std::int64_t Relation::bound_at(Time x) const {
  const Time y = estimate(x);
  const Time low = lower(x);
  const Time high = upper(x);
  const double bound = std::max(std::abs(minus(y, low)), std::abs(minus(high, y)));
  const bool known = low != infinitely_early && high != infinitely_late && bound < widest_bound;
  return known ? static_cast<std::int64_t>(bound) : no_bound;
}

void Relation::confine() {
  if (greatest_excess(estimate, upper) > 0) {
    estimate = lesser(estimate, upper);
  }
  if (greatest_excess(lower, estimate) > 0) {
    estimate = greater(estimate, lower);
  }
}

void widen(Relation& relation, double distance) {
  relation.lower = compose(Polyline::shift(moved(0, -distance)), relation.lower);
  relation.upper = compose(Polyline::shift(moved(0, distance)), relation.upper);
}

Relation compose(const Relation& outer, const Relation& inner) {
  return {compose(outer.estimate, inner.estimate), compose(outer.lower, inner.lower),
          compose(outer.upper, inner.upper)};
}

std::shared_ptr<const ClockMap> make_map(const Nominal& nominal, const Relation& relation) {
  if (const std::optional<Time> distance = relation.estimate.as_shift()) {
    if (relation.lower.is_constant() || relation.upper.is_constant()) {
      return std::make_shared<NominalMap>(nominal.shifted(*distance), no_bound);
    }
    if (relation.lower.as_shift() && relation.upper.as_shift()) {
      return std::make_shared<NominalMap>(nominal.shifted(*distance), relation.bound_at(0));
    }
  }
  return std::make_shared<FittedMap>(nominal, relation);
}

std::int64_t shown_bound(const Relation& relation, Time x) {
  TimeSpan span;
  for (const Polyline* line : {&relation.estimate, &relation.lower, &relation.upper}) {
    const std::span<const Knot> knots = line->knots();
    const auto next = std::ranges::upper_bound(knots, x, {}, &Knot::x);
    span = {next == knots.begin() ? span.first : std::max(span.first, next[-1].x),
            next == knots.end() ? span.last : std::min(span.last, next->x - 1)};
  }
  const Stretch stretch = span.first == no_time ? Stretch{} : stretch_of(relation, span);
  return stretch.bound < 0 ? relation.bound_at(x) : static_cast<std::int64_t>(stretch.bound_at(x));
}

std::vector<Time> spread_over(TimeSpan span, std::size_t count) {
  std::vector<Time> times;
  for (std::size_t i = 0; i < count; ++i) {
    times.push_back(saturated(span.first + (Int128{span.last} - span.first) * i / (count - 1)));
  }
  return times;
}

std::int64_t typical_bound(const Relation& relation, TimeSpan span) {
  std::vector<double> bounds;
  for (const Time x : spread_over(span, 65)) {
    const std::int64_t bound = relation.bound_at(x);
    bounds.push_back(bound == no_bound ? HUGE_VAL : static_cast<double>(bound));
  }
  const double middle = median(std::move(bounds));
  return middle == HUGE_VAL ? no_bound : static_cast<std::int64_t>(middle);
}

std::int64_t worst_bound(const Relation& relation, TimeSpan span) {
  std::vector<Time> places = knot_places(relation);
  std::erase_if(places, [span](Time x) { return !span.contains(x); });
  places.insert(places.end(), {span.first, span.last});
  std::int64_t worst = 0;
  for (const Time x : places) {
    const std::int64_t bound = relation.bound_at(x);
    if (bound == no_bound) {
      return no_bound;
    }
    worst = std::max(worst, bound);
  }
  return worst;
}

}  // namespace tracebraid::clock
