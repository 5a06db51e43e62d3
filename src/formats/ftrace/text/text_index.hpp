#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/workers.hpp"
#include "formats/ftrace/clocks.hpp"
#include "formats/ftrace/tasks.hpp"
#include "model/format.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::ftrace {

/// By CPU: the task that runs, where a graph names it only as it changes.
using RunningTasks = std::map<std::uint32_t, std::uint32_t>;

struct TextChunk {
  ByteRange bytes;
  std::vector<ReadingSpan> spans;
  RunningTasks running;  ///< At its start.
};

/// What the scan of a text found.
struct TextIndex {
  InputFile file;
  std::string tracer;
  std::vector<TextChunk> chunks;
  /// By instance and CPU, the number of the stream.
  std::map<std::pair<std::string, std::uint32_t>, std::uint32_t> streams;
  SavedTasks tasks;
  std::vector<SyncMarker> markers;
  std::uint32_t step = 0;   ///< The coarsest of the times, in nanoseconds.
  bool has_counts = false;  ///< In place of times.
};

[[nodiscard]] Confidence score_text(std::string_view head);

/// Nothing if the file holds neither an event nor the kernel's banner.
[[nodiscard]] std::optional<TextIndex> scan_text(const InputFile& file, Workers& workers,
                                                 Diagnostics& diagnostics);

}  // namespace tracebraid::ftrace
