// The time between two stamps is bounded on the clock where their paths to the reference meet, by
// the hops below it. Each hop above it moves both alike, and only stretches the time between them
// by its rate. With limits of +-20 us and 1 ppm/s of wander, a rate is known to 9 ppm.

#include "clock/maps/tree.hpp"

#include <cassert>
#include <numeric>

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

struct Interval {
  double low;
  double high;
};

/// The slopes that a hop can have during `span`: those of its chords over a longer span, give or
/// take the wander in that. None if it may change there.
std::optional<Interval> slopes_in(const Recipe::Branch& branch, TimeSpan span) {
  const auto smooth = std::ranges::partition_point(
      branch.smooth_spans, [&](const SmoothSpan& one) { return one.span.last < span.last; });
  if (smooth == branch.smooth_spans.end() || smooth->span.first > span.first) {
    return std::nullopt;
  }
  const Relation& hop = branch.hop;
  // This length makes the two terms equal, and so their sum least.
  const double best = std::sqrt(2 * minus(hop.upper(span.first), hop.lower(span.first)) /
                                std::max(smooth->bend, 1e-30));
  const TimeSpan chord{std::max(smooth->span.first, moved(span.first, -best / 2)),
                       std::min(smooth->span.last, moved(span.last, best / 2))};
  const double run = minus(chord.last, chord.first);
  if (!(run > 0)) {
    return std::nullopt;
  }
  const double wander = smooth->bend * run / 2;
  return Interval{
      std::max(minus(hop.lower(chord.last), hop.upper(chord.first)) / run - wander, 0.0),
      minus(hop.upper(chord.last), hop.lower(chord.first)) / run + wander};
}

class Tree final : public ClockTree {
public:
  explicit Tree(std::shared_ptr<const Recipe> recipe) : recipe_(std::move(recipe)) {
    for (std::uint32_t id = 0; id < recipe_->branches.size(); ++id) {
      std::uint32_t depth = 0;
      for (std::uint32_t at = id; branch(at).parent != Recipe::no_parent; at = branch(at).parent) {
        ++depth;
      }
      const Relation& relation = branch(id).relation;
      facts_.push_back({depth, std::ranges::is_sorted(relation.estimate.knots(), {}, &Knot::y),
                        relation.lower.as_shift() && relation.upper.as_shift()});
    }
  }

  [[nodiscard]] std::int64_t error_between(const Stamp& a, const Stamp& b) const override {
    std::optional<Position> first = position_of(a);
    std::optional<Position> second = position_of(b);
    if (!first || !second) {
      return no_bound;
    }
    while (first->branch != second->branch) {
      if (!climb(facts_[first->branch].depth > facts_[second->branch].depth ? *first : *second)) {
        return no_bound;
      }
    }
    Interval time = distance(*first, *second);
    while (branch(first->branch).parent != Recipe::no_parent) {
      const std::optional<Interval> slopes =
          slopes_in(branch(first->branch), {std::min(first->span.first, second->span.first),
                                            std::max(last_of(*first), last_of(*second))});
      if (!climb(*first) || !climb(*second)) {
        return no_bound;
      }
      const Interval apart = distance(*first, *second);
      time =
          !slopes
              ? apart
              : Interval{
                    std::max(apart.low, time.low * (time.low < 0 ? slopes->high : slopes->low)),
                    std::min(apart.high, time.high * (time.high < 0 ? slopes->low : slopes->high))};
    }
    const double shown = minus(b.at.time, a.at.time);
    return facts_[first->branch].is_rigid && time.low <= time.high
               ? moved(1, std::max(shown - time.low, time.high - shown))
               : no_bound;
  }

private:
  struct Facts {
    std::uint32_t depth;
    bool rises;
    bool is_rigid;  ///< It is off the timeline by a constant at most.
  };

  /// Where an instant lies on one clock.
  struct Position {
    std::uint32_t branch;
    TimeSpan span;
    bool is_reading;  ///< The instant is then up to a tick later.
  };

  [[nodiscard]] const Recipe::Branch& branch(std::uint32_t id) const {
    return recipe_->branches[id];
  }

  /// The branch of the stamp's clock, if its time and bound follow from its reading alone.
  [[nodiscard]] std::optional<std::uint32_t> branch_of(const Stamp& stamp) const {
    assert(stamp.source < recipe_->leaves.size());
    std::span<const Recipe::Leaf> leaves = recipe_->leaves[stamp.source];
    leaves = stamp.clock == no_clock ? leaves : leaves.subspan(stamp.clock, 1);
    std::optional<std::uint32_t> found;
    for (const Recipe::Leaf& leaf : leaves) {
      if (leaf.has_events || leaves.size() == 1) {
        if (found.value_or(leaf.branch) != leaf.branch || !leaf.anchors.empty()) {
          return std::nullopt;
        }
        found = leaf.branch;
      }
    }
    return found;
  }

  [[nodiscard]] std::optional<Position> position_of(const Stamp& stamp) const {
    const std::optional<std::uint32_t> id = branch_of(stamp);
    if (!id || !facts_[*id].rises) {
      return std::nullopt;
    }
    const Relation& relation = branch(*id).relation;
    const auto around = [&](std::int64_t reach) {
      return TimeSpan{
          moved(first_reaching(relation.estimate, saturated(Int128{stamp.at.time} - reach - 1)),
                -1),
          moved(first_reaching(relation.estimate, saturated(Int128{stamp.at.time} + reach + 1)),
                1)};
    };
    // What the clock's bound does not explain is the decoder's, and the event's own.
    const TimeSpan exact = around(0);
    const std::int64_t of_clock = shown_bound(relation, std::midpoint(exact.first, exact.last));
    if (of_clock == no_bound) {
      return std::nullopt;
    }
    return Position{*id, stamp.at.error > of_clock ? around(stamp.at.error - of_clock) : exact,
                    true};
  }

  /// False at the top of a path, and where the hop has no limits.
  bool climb(Position& position) const {
    const Recipe::Branch& from = branch(position.branch);
    position = {from.parent,
                {from.hop.lower(position.span.first), from.hop.upper(position.span.last)},
                false};
    return from.parent != Recipe::no_parent && position.span.first != infinitely_early &&
           position.span.last != infinitely_late;
  }

  [[nodiscard]] Time last_of(const Position& position) const {
    return saturated(Int128{position.span.last} +
                     (position.is_reading ? branch(position.branch).tick : 0));
  }

  [[nodiscard]] Interval distance(const Position& a, const Position& b) const {
    return {minus(b.span.first, last_of(a)), minus(last_of(b), a.span.first)};
  }

  std::shared_ptr<const Recipe> recipe_;
  std::vector<Facts> facts_;  // By branch.
};

}  // namespace

std::shared_ptr<const ClockTree> make_tree(std::shared_ptr<const Recipe> recipe) {
  return std::make_shared<Tree>(std::move(recipe));
}

}  // namespace tracebraid::clock
