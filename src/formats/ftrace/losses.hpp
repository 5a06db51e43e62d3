#pragma once

#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "model/gap.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::ftrace {

/// The kernel says that it dropped `count` events, or 0 if it cannot tell how many. `place` has the
/// file and the offset.
inline void mark_overrun(Batch& batch, std::uint32_t stream, RowTime time, std::uint64_t count,
                         Problem place, Diagnostics& diagnostics) {
  add_gap(batch, stream, time.clock, time.reading,
          {.reason = "kernel buffer overrun", .lost_events = count});
  place.code = "ftrace.lost_events";
  place.cause = "the kernel lost " + (count == 0 ? "events" : counted(count, "event")) + " here";
  place.advice = "To lose fewer, raise buffer_size_kb (trace-cmd record -b)";
  diagnostics.report(std::move(place));
}

}  // namespace tracebraid::ftrace
