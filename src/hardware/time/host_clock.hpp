#pragma once

#include <span>

#include "hardware/time/timed_tapes.hpp"
#include "model/source.hpp"

// A hosted unit gets its time in one of three ways:
//
//   its timestamps convert to the host's clock, if the host tells how and its records agree;
//   they are a counter of their own, which the starts and ends of the fragments tie to that clock;
//   without timestamps, all that is known is when each fragment began and ended.

namespace tracebraid::coresight {

/// Puts on their host's clock the surveyed units that can be, which is then their `host_clock`.
void use_host_clock(std::span<Unit> units, std::span<Timing> timings,
                    const SourceDescription& description, Diagnostics& diagnostics);

/// Adds the evidence of the other units, whose counters have their clocks by now.
void tie_to_host_clock(std::span<const Unit> units, std::span<const Timing> timings,
                       SourceDescription& description);

}  // namespace tracebraid::coresight
