#pragma once

#include <span>
#include <string>
#include <string_view>

#include "model/source.hpp"

namespace tracebraid::ftrace {

/// The option that says what the file "trace_clock" held, for a trace that does not.
inline constexpr std::string_view trace_clock_option = "trace-clock";

/// Throws UsageError unless the kernel has a trace clock of this name.
void check_trace_clock(std::string_view name);

/// The clock that tracefs calls `name`. An empty name stands for one that is not known.
[[nodiscard]] Clock trace_clock(std::string_view name);

/// A line by which a program wrote another clock's reading into the trace.
struct SyncMarker {
  static constexpr std::string_view prefix = "trace_event_clock_sync: ";

  ClockReading at;
  std::string text;  ///< From the prefix on.
};

/// Adds the clocks that the markers tell of, and their snapshots.
void add_sync_markers(std::span<const SyncMarker> markers, SourceDescription& description);

}  // namespace tracebraid::ftrace
