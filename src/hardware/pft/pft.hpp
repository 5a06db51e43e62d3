#pragma once

#include "hardware/protocol.hpp"

namespace tracebraid::coresight::pft {

/// Program Flow Trace 1.0 and 1.1, as the PTMs of Cortex-A9 and Cortex-A15 write it.
[[nodiscard]] Protocol protocol();

[[nodiscard]] std::unique_ptr<PacketReader> make_lister(const TraceUnit& unit, Listing& listing);

}  // namespace tracebraid::coresight::pft
