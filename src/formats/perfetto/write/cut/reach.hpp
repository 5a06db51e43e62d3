#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>

#include "model/time.hpp"

namespace tracebraid::perfetto::relay {

/// An event: its packet's position, and its place in that packet.
struct Item {
  std::uint64_t position = 0;
  std::uint32_t index = 0;

  auto operator<=>(const Item&) const = default;
};

/// How far from its own time an event matters: a begin up to its end, and an end back to its begin.
struct Reach {
  Time time = no_time;
  Time as_far_as = no_time;
  Item item;

  [[nodiscard]] TimeSpan span() const {
    return {std::min(time, as_far_as), std::max(time, as_far_as)};
  }
  [[nodiscard]] bool enters(TimeSpan window) const {
    return (time < window.first && window.first <= as_far_as) ||
           (as_far_as <= window.last && window.last < time);
  }
};

using TakeReach = std::function<void(const Reach&)>;

/// The end of a thread's innermost slice, in place of one that the kernel may have lost.
struct LostEnd {
  Time time;
  std::uint32_t tid;
};

}  // namespace tracebraid::perfetto::relay
