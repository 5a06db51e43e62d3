#pragma once

#include <map>
#include <vector>

#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {

/// Consecutive chunks whose statements make one batch. Only the model wants statements, so the scan
/// does no more for them than mark their chunks, and all else waits until they are asked for.
struct StatementRun {
  std::size_t first_chunk = 0;
  std::size_t end_chunk = 0;
  std::map<std::uint32_t, StatementState> states;  ///< At its start, by recording.
  std::vector<ReadingSpan> spans;
};

[[nodiscard]] std::vector<StatementRun> find_statement_runs(const TraceIndex& index,
                                                            const StampConverter& convert);

void decode_statements(const TraceIndex& index, const StatementRun& run, StampConverter convert,
                       Batch& batch);

}  // namespace tracebraid::perfetto::reader
