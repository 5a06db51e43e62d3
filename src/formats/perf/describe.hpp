#pragma once

#include "formats/perf/symbols.hpp"
#include "model/source.hpp"

namespace tracebraid::perf {

/// Adds the recording's machine and its clocks. The main clock is that of its records.
void describe(const Recording& recording, SourceDescription& description);

/// Tells of what the recording holds that is not read, or cannot be named.
void report_limits(const Recording& recording, const Symbols& symbols, Diagnostics& diagnostics);

/// How many samples each event has.
[[nodiscard]] SummaryTable sampled_events(const Recording& recording);

}  // namespace tracebraid::perf
