#pragma once

#include <memory>
#include <span>

#include "hardware/rows/unit_decoder.hpp"

namespace tracebraid::coresight {

/// Decodes one unit, or several of one host and one clock. A thread takes its open calls from core
/// to core, so a unit goes on with a thread only when all others have come as far in time.
[[nodiscard]] std::unique_ptr<Decoder> decode_in_turns(std::span<const PlacedUnit> units,
                                                       const DecodeSettings& settings,
                                                       Diagnostics& diagnostics);

}  // namespace tracebraid::coresight
