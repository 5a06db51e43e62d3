#pragma once

#include "analysis/explain/paths.hpp"
#include "formats/perfetto/write/layout.hpp"
#include "formats/perfetto/write/packet_sink.hpp"

namespace tracebraid::perfetto {

/// Writes each episode as a slice with its steps inside it, cut off at `last`.
void write_path_tracks(const analysis::Paths& paths, Time last, const Layout& layout,
                       PacketSink& sink);

}  // namespace tracebraid::perfetto
