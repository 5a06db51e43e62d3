#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// The "perfetto_manifest" of an archive: which machine each trace is from, and how they line up.
struct Manifest {
  /// What is left empty or 0 is the only or the usual one.
  struct ClockName {
    std::string file;
    std::string machine;
    std::uint32_t id = 0;
  };
  struct Sync {
    ClockName from;
    ClockName to;
    std::int64_t offset = 0;  ///< What `to` reads when `from` reads 0.
  };

  std::string name;
  std::string folder;  ///< Paths in it are relative to this, which ends in "/" or is empty.
  std::optional<ClockName> trace_time;
  std::map<std::string, std::map<std::uint32_t, std::string>> machines;  ///< By path and id.
  std::vector<Sync> syncs;
};

[[nodiscard]] bool is_manifest(const InputFile& file);
/// Throws Error if it is malformed.
[[nodiscard]] Manifest read_manifest(const InputFile& file);

/// Names machines, adds the links that the manifest declares, and sets the trace clock.
void apply_manifest(const Manifest& manifest, TraceIndex& index, Diagnostics& diagnostics);

}  // namespace tracebraid::perfetto::reader
