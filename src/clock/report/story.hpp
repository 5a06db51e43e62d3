#pragma once

#include <vector>

#include "clock/graph/graph.hpp"
#include "model/alignment.hpp"

namespace tracebraid::clock {

/// What happened to each clock, by the evidence that places it, in order of time.
[[nodiscard]] std::vector<ClockChange> tell_story(const Graph& graph);

}  // namespace tracebraid::clock
