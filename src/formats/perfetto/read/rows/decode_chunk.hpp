#pragma once

#include "formats/perfetto/read/state/processor_clocks.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::perfetto::reader {

/// Adds the events and gaps of a chunk to `batch`, in the order of the file.
void decode_chunk(const TraceIndex& index, const ChunkIndex& chunk, const Demand& demand,
                  StampConverter convert, ClassRegistry& classes, Batch& batch,
                  Diagnostics& diagnostics);

}  // namespace tracebraid::perfetto::reader
