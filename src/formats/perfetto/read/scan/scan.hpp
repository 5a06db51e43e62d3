#pragma once

#include <memory>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/workers.hpp"
#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// Reads the files from start to end, as one trace, and reports what is lost or damaged in them.
[[nodiscard]] std::unique_ptr<TraceIndex> scan_files(const std::vector<InputFile>& files,
                                                     Workers& workers, Diagnostics& diagnostics);

}  // namespace tracebraid::perfetto::reader
