#pragma once

#include <cstdint>

#include "hardware/time/timed_tapes.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::coresight {

/// What a stretch of trace held that gave no range. It is an event only under `Demand::code`.
struct Unfollowed {
  std::uint64_t steps_without_code = 0;  ///< A step leads from one waypoint to the next.
  std::uint64_t steps_lost = 0;
  std::uint64_t instructions = 0;  ///< That the trace counts, though it leaves out their way.
  std::uint64_t damaged_bytes = 0;
  std::uint64_t overflows = 0;

  Unfollowed& operator+=(const Unfollowed& more);
  bool operator==(const Unfollowed&) const = default;
};

/// The class of "tracebraid:unfollowed", whose fields are the members of Unfollowed.
[[nodiscard]] const EventClass& unfollowed_class();

void add_unfollowed(Batch& batch, std::uint32_t stream, Moment moment,
                    const Unfollowed& unfollowed);

/// `event` is of `unfollowed_class()`.
[[nodiscard]] Unfollowed read_unfollowed(EventRef event);

}  // namespace tracebraid::coresight
