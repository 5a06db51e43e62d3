#pragma once

#include <map>
#include <vector>

#include "clock/graph/graph.hpp"
#include "clock/maps/ticks.hpp"
#include "model/alignment.hpp"

namespace tracebraid::clock {

/// Orders the matched events of coarse clocks inside their ticks, as the controlled logical clock
/// of Rabenseifner and Becker does: each is after what caused it and before what it caused, by
/// messages and by the order of its stream.
class CoarseEvents {
public:
  /// `maps` place events by their readings alone.
  CoarseEvents(const Graph& graph, const Alignment& maps) : graph_(graph), maps_(maps) {}

  /// Takes a kept pair of which one end or both are on a coarse clock. `pair` is seen from `from`.
  void add(const MessageEnd& from, const MessageEnd& to, const Observation& pair, const Fit& fit);

  /// For each coarse clock, its anchors as `make_anchored_map` takes them.
  [[nodiscard]] std::map<MemberId, std::vector<Anchor>> solve() &&;

private:
  struct Event {
    MemberId clock;
    Anchor anchor;
    TimeSpan window;  ///< Its tick, narrowed by the ticks and times of the others.
    TimeSpan causal;  ///< The times of the fine events before and after it.
  };

  /// The true time of `after` is at most `lead` before that of `before`.
  struct Order {
    std::uint32_t before;
    std::uint32_t after;
    double lead;
    bool moves_estimates;
  };

  [[nodiscard]] MemberId clock_of(const MessageEnd& end) const;
  std::uint32_t add_event(const MessageEnd& end, std::uint32_t doubt);
  void order_streams();
  void propagate();
  [[nodiscard]] double lateness() const;

  const Graph& graph_;
  const Alignment& maps_;
  std::vector<Event> events_;
  std::vector<Order> orders_;
  std::vector<std::uint32_t> coarse_;  // Places in `events_`, in order of clock and stream.
};

}  // namespace tracebraid::clock
