#pragma once

#include <span>
#include <vector>

#include "clock/fit/fit.hpp"

namespace tracebraid::clock {

/// The places at which one of two clocks stops, jumps or changes its rate, in order, on the clock
/// `from`. Each span runs from the last pair that is surely before a change to the first that is
/// surely after it. `pairs` are in order of `from`.
[[nodiscard]] std::vector<TimeSpan> find_cuts(std::span<const Observation> pairs,
                                              const FitSettings& settings);

}  // namespace tracebraid::clock
