#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <vector>

#include "formats/perfetto/write/cut/reach.hpp"
#include "formats/perfetto/write/relay.hpp"

namespace tracebraid::perfetto::relay {

/// What a chunk may give to a window that none of its events is in.
struct ChunkOutline {
  TimeSpan samples{end_of_time, no_time};  ///< Of its packets that go with their own time.
  bool has_state = false;                  ///< Interned data, defaults or descriptors.
  bool has_standing_packets = false;       ///< They stay in any window.
  bool has_standing_bundles = false;       ///< Some of those are bundles, or gaps beside them.
};

/// With the reaches, all that any cut needs to know of a source.
struct Outline {
  std::vector<ChunkOutline> chunks;
  std::map<std::uint64_t, std::vector<LostEnd>> lost_ends;  ///< By the position of their bundle.
  std::set<std::uint64_t> new_descriptors;  ///< The positions of those that are no repeats.
};

/// Reads the whole source.
[[nodiscard]] Outline survey(const Relay& relay, TakeReach take_reach);

}  // namespace tracebraid::perfetto::relay
