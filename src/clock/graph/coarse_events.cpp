// Earliest times flow forward along every order, and latest times backward, until none moves. Both
// then rise along every order, and so does the time midway between them, which is the estimate.

#include "clock/graph/coarse_events.hpp"

#include <numeric>

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {
namespace {

/// Moves `earlier` and `later` so that the second is at most `lead` before the first.
bool put_in_order(TimeSpan& earlier, TimeSpan& later, double lead) {
  const Time first =
      earlier.first == infinitely_early ? earlier.first : moved(earlier.first, -lead);
  const Time last = later.last == infinitely_late ? later.last : moved(later.last, lead);
  const bool moves = first > later.first || last < earlier.last;
  later.first = std::max(later.first, first);
  earlier.last = std::min(earlier.last, last);
  return moves;
}

}  // namespace

MemberId CoarseEvents::clock_of(const MessageEnd& end) const {
  return *graph_.catalog->member(end.source, end.clock);
}

std::uint32_t CoarseEvents::add_event(const MessageEnd& end, std::uint32_t doubt) {
  const MemberId id = clock_of(end);
  const TickSpan tick(*maps_.maps[end.source][end.clock], end.reading,
                      (*graph_.catalog)[id].tick());
  Event event{id,
              {end.stream, end.reading, end.serial, 0, tick.limits},
              tick.window,
              {infinitely_early, infinitely_late}};
  if (graph_.is_coarse(id)) {
    coarse_.push_back(static_cast<std::uint32_t>(events_.size()));
  } else {
    const Placement placed = maps_.place(end);
    event.window = event.causal = {placed.time, placed.time};
    if (placed.error == 0) {  // The reference is exact by definition, but it too has a tick.
      event.anchor.limits.last = moved(placed.time, minus(tick.window.last, tick.window.first));
    }
  }
  if (doubt != 0) {
    event.anchor.limits = {infinitely_early, infinitely_late};
  }
  events_.push_back(event);
  return static_cast<std::uint32_t>(events_.size() - 1);
}

void CoarseEvents::add(const MessageEnd& from, const MessageEnd& to, const Observation& pair,
                       const Fit& fit) {
  // An order with this lead says nothing.
  constexpr double unknown = 0x1p62;
  const std::uint32_t sender = add_event(from, pair.from_doubt);
  const std::uint32_t receiver = add_event(to, pair.to_doubt);
  const auto margin = static_cast<double>(pair.margin);
  if (pair.direction == Direction::simultaneous) {
    // Within a tick, a stranger passes for the partner too often for a bound to rest on it.
    orders_.insert(orders_.end(),
                   {{sender, receiver, unknown, true}, {receiver, sender, unknown, true}});
  } else {
    orders_.push_back(
        {sender, receiver, fit.late_stamps ? unknown : std::max(-margin, 0.0), margin >= 0});
  }
}

void CoarseEvents::order_streams() {
  const auto place_of = [&](std::uint32_t i) {
    return std::pair(events_[i].clock, events_[i].anchor.order());
  };
  std::ranges::sort(coarse_, {}, place_of);
  for (std::size_t i = 1; i < coarse_.size(); ++i) {
    const Event& before = events_[coarse_[i - 1]];
    const Event& after = events_[coarse_[i]];
    if (before.clock == after.clock && before.anchor.stream == after.anchor.stream) {
      orders_.push_back({coarse_[i - 1], coarse_[i], 0, true});
    }
    if (place_of(coarse_[i - 1]) == place_of(coarse_[i])) {  // One event in two pairs.
      orders_.push_back({coarse_[i], coarse_[i - 1], 0, true});
    }
  }
  std::ranges::stable_sort(orders_, {},
                           [&](const Order& order) { return events_[order.before].window.first; });
}

void CoarseEvents::propagate() {
  // One sweep each way settles a chain of any length that the ticks already have in order.
  constexpr int most_sweeps = 64;
  const auto apply = [&](const Order& order) {
    Event& before = events_[order.before];
    Event& after = events_[order.after];
    bool moves = put_in_order(before.anchor.limits, after.anchor.limits, order.lead);
    if (order.moves_estimates) {
      moves = put_in_order(before.window, after.window, 0) || moves;
      moves = put_in_order(before.causal, after.causal, 0) || moves;
    }
    return moves;
  };
  bool moves = true;
  for (int sweep = 0; moves && sweep < most_sweeps; ++sweep) {
    moves = false;
    for (std::size_t i = 0; i < orders_.size(); ++i) {
      moves = apply(orders_[sweep % 2 == 0 ? i : orders_.size() - 1 - i]) || moves;
    }
  }
}

// Limits or estimates that cross show sends that were stamped late. Others are late
// without crossing, so all limits give way by more than the worst of these.
double CoarseEvents::lateness() const {
  std::vector<double> widths;
  for (const std::uint32_t i : coarse_) {
    const Event& event = events_[i];
    widths.push_back(std::min(minus(event.anchor.limits.last, event.anchor.limits.first),
                              minus(event.causal.last, event.causal.first)));
  }
  const double worst = -quantile(widths, 0);
  return worst > 0 ? 2 * worst + std::max(quantile(widths, 0.5), 0.0) : 0;
}

std::map<MemberId, std::vector<Anchor>> CoarseEvents::solve() && {
  order_streams();
  propagate();
  const double slack = lateness();
  std::map<MemberId, std::vector<Anchor>> anchors;
  for (const std::uint32_t i : coarse_) {
    const Event& event = events_[i];
    Anchor anchor = event.anchor;
    const Time middle = std::midpoint(event.window.first, event.window.last);
    anchor.time = event.causal.first > event.causal.last
                      ? std::midpoint(event.causal.first, event.causal.last)
                      : std::clamp(middle, event.causal.first, event.causal.last);
    TimeSpan& limits = anchor.limits;
    limits = {limits.first == infinitely_early ? limits.first : moved(limits.first, -slack),
              limits.last == infinitely_late ? limits.last : moved(limits.last, slack)};
    std::vector<Anchor>& list = anchors[event.clock];
    if (!list.empty() && list.back().stream == anchor.stream) {
      anchor.time = std::max(anchor.time, list.back().time);
    }
    if (list.empty() || list.back().order() != anchor.order()) {
      list.push_back(anchor);
    }
  }
  return anchors;
}

}  // namespace tracebraid::clock
