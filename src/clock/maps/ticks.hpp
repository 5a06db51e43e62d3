#pragma once

#include <memory>
#include <tuple>
#include <vector>

#include "model/clock.hpp"

namespace tracebraid::clock {

/// An event on a coarse clock that a message places inside its tick.
struct Anchor {
  std::uint64_t stream = 0;
  Reading reading{};
  Serial serial{};
  Time time = 0;
  TimeSpan limits;  ///< An end is infinite where nothing is known.

  [[nodiscard]] auto order() const { return std::tuple(stream, reading, serial); }
};

/// Where an event of a coarse clock lies by its reading alone.
struct TickSpan {
  TimeSpan window;  ///< The part of the timeline that is this tick's, by the estimate.
  TimeSpan limits;

  /// `length` is that of a tick, in readings.
  TickSpan(const ClockMap& map, Reading reading, std::uint64_t length);
};

/// Infinite where there is no bound.
[[nodiscard]] TimeSpan limits_of(Placement placed);

/// Places events as `base` does, and then between the anchors before and after them in their
/// stream. `anchors` are sorted by `order`, and their times and limits rise along each stream.
[[nodiscard]] std::shared_ptr<const ClockMap> make_anchored_map(
    std::shared_ptr<const ClockMap> base, std::uint64_t tick, std::vector<Anchor> anchors);

}  // namespace tracebraid::clock
