#pragma once

#include <memory>
#include <vector>

#include "base/cache/index.hpp"
#include "base/workers.hpp"
#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// As `scan_files`, unless an earlier run has left the result under the key of `kept`.
[[nodiscard]] std::unique_ptr<TraceIndex> recall_or_scan(const std::vector<InputFile>& files,
                                                         const cache::Index& kept, Workers& workers,
                                                         Diagnostics& diagnostics);

}  // namespace tracebraid::perfetto::reader
