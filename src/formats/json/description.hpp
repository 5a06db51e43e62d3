#pragma once

#include "formats/json/trace_index.hpp"
#include "model/source.hpp"

namespace tracebraid::json {

/// The clock, and what the members beside the events say. Warns of those that hold more events.
[[nodiscard]] SourceDescription describe(const TraceIndex& index, Diagnostics& diagnostics);

}  // namespace tracebraid::json
