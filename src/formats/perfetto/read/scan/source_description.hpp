#pragma once

#include <string>

#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// "BOOTTIME", or the number.
[[nodiscard]] std::string clock_name(std::uint32_t id);

/// Empty for the unnamed machine that recorded the trace.
[[nodiscard]] std::string machine_label(const TraceIndex& index, std::uint32_t recording);

/// The index in the terms of the event model.
[[nodiscard]] SourceDescription describe(const TraceIndex& index);

}  // namespace tracebraid::perfetto::reader
