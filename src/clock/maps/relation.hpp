#pragma once

#include <memory>

#include "clock/maps/polyline.hpp"

namespace tracebraid::clock {

/// What is known of one clock's time on another: a best estimate, and limits that hold the truth.
struct Relation {
  Polyline estimate = Polyline::shift(0);
  Polyline lower = Polyline::constant(infinitely_early);
  Polyline upper = Polyline::constant(infinitely_late);

  /// A fixed distance, right to within `bound`, which may be `no_bound`.
  [[nodiscard]] static Relation shift(Time distance, std::int64_t bound);

  /// The distance from the estimate to the farther limit, or `no_bound`.
  [[nodiscard]] std::int64_t bound_at(Time x) const;

  /// Moves the estimate to between the limits.
  void confine();
};

/// Part of a Relation in which the truth has no step, and its slope changes by at most `bend` for
/// each nanosecond.
struct SmoothSpan {
  TimeSpan span;
  double bend = 0;
};

/// Moves both limits outward.
void widen(Relation& relation, double distance);

/// First `inner`, then `outer`. Clocks run forward, so each limit composes with its own kind.
[[nodiscard]] Relation compose(const Relation& outer, const Relation& inner);

/// The map that takes a reading through `nominal`, and then through `relation`.
[[nodiscard]] std::shared_ptr<const ClockMap> make_map(const Nominal& nominal,
                                                       const Relation& relation);

/// The bound that the map of `relation` shows at `x`, which is a little more than `bound_at`.
[[nodiscard]] std::int64_t shown_bound(const Relation& relation, Time x);

/// `count` times spread evenly over `span`, both ends included.
[[nodiscard]] std::vector<Time> spread_over(TimeSpan span, std::size_t count);

/// The median bound over `span`, or `no_bound` if most of it has none.
[[nodiscard]] std::int64_t typical_bound(const Relation& relation, TimeSpan span);
[[nodiscard]] std::int64_t worst_bound(const Relation& relation, TimeSpan span);

}  // namespace tracebraid::clock
