#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "formats/ftrace/dat/time_shift.hpp"
#include "formats/ftrace/tasks.hpp"
#include "reader/text_lines.hpp"
#include "tracepoints/tracepoint.hpp"

// All of a trace.dat but its events, as trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5) describe it.

namespace tracebraid::ftrace {

inline constexpr std::string_view dat_magic = "\x17\x08\x44tracing";

struct CpuData {
  std::uint32_t cpu = 0;
  ByteRange bytes;  ///< As stated, so perhaps beyond the end of the file.
};

/// The ring buffers of the top instance, whose name is empty, or of another.
struct Instance {
  std::string name;
  std::string clock;
  std::uint32_t page_size = 0;
  bool is_compressed = false;
  std::vector<CpuData> cpus;
};

/// Ticks of the TSC become nanoseconds as (ticks * multiplier) >> shift.
struct TscScale {
  std::uint32_t multiplier = 0;
  std::uint32_t shift = 0;
};

struct DatHeader {
  std::string version;
  Compression compression = Compression::none;
  TracedKernel kernel;
  std::vector<std::string> formats;  ///< One for each tracepoint.
  SavedTasks tasks;
  std::vector<Instance> instances;

  std::string uname;     ///< "Linux HOST RELEASE MACHINE".
  std::string recorder;  ///< The version of trace-cmd.
  std::optional<std::uint64_t> trace_id;
  std::optional<TimeShift> time_shift;
  std::optional<TscScale> tsc_scale;
  std::int64_t offset = 0;  ///< To add to all times, in nanoseconds.
  bool has_date = false;    ///< They then count from the Unix epoch.
};

/// Throws Error if too little of it can be read to find any events.
[[nodiscard]] DatHeader read_header(const InputFile& file, Diagnostics& diagnostics);

}  // namespace tracebraid::ftrace
