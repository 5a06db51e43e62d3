#pragma once

#include <string_view>
#include <vector>

#include "formats/perfetto/read/state/trace_index.hpp"

namespace tracebraid::perfetto::reader {

/// One clock of a ClockSnapshot.
struct SnapshotEntry {
  std::uint32_t id = 0;
  std::uint64_t reading = 0;  ///< In nanoseconds.
  ClockUnit unit;
};

[[nodiscard]] inline std::vector<SnapshotEntry> snapshot_entries(std::string_view snapshot) {
  std::vector<SnapshotEntry> entries;
  for (ProtoReader in(snapshot); in.next();) {
    if (in.tag() == tag::snapshot::clock) {
      const std::string_view clock = in.bytes();
      const std::uint64_t unit = std::max<std::uint64_t>(value_in(clock, tag::snapshot::unit), 1);
      entries.push_back({static_cast<std::uint32_t>(value_in(clock, tag::snapshot::clock_id)),
                         value_in(clock, tag::snapshot::reading) * unit,
                         {unit, value_in(clock, tag::snapshot::is_incremental) != 0}});
    }
  }
  return entries;
}

[[nodiscard]] constexpr bool is_private_clock(std::uint32_t id) {
  return id >= clock_id::first_private && id < clock_id::first_global;
}

}  // namespace tracebraid::perfetto::reader
