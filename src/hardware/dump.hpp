#pragma once

#include "hardware/unit.hpp"
#include "model/source.hpp"

namespace tracebraid::coresight {

/// Lists a unit's packets: the file offset of the first byte, the bytes, and what they mean.
void dump_unit(const Unit& unit, const TextSink& out, Diagnostics& diagnostics);

}  // namespace tracebraid::coresight
