#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "hardware/capture/trace_buffer.hpp"
#include "hardware/code/host.hpp"
#include "hardware/code/memory.hpp"
#include "hardware/trace_unit.hpp"

namespace tracebraid::coresight {

/// What a snapshot, an operating system or the user says was captured.
struct Capture {
  struct Unit {
    TraceUnit settings;
    std::size_t buffer = 0;
    std::vector<Region> dumps;       ///< Of its core's memory.
    std::optional<Hosting> hosting;  ///< If and only if its buffer has fragments.
  };

  std::string path;  ///< Of the snapshot's folder, or of the bare buffer.
  std::vector<TraceBuffer> buffers;
  std::vector<Unit> units;
  std::optional<std::uint64_t> timestamp_frequency;
};

}  // namespace tracebraid::coresight
