#pragma once

#include <string_view>

#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {

/// Notes what the packet says of tracks, threads, processes or its machine, if anything.
void take_description(const Packet& packet, TraceIndex& index);

/// Notes the kernel events that a bundle describes.
void take_ftrace_descriptors(std::string_view bundle, Recording& recording);

}  // namespace tracebraid::perfetto::reader
