#pragma once

#include "clock/graph/graph.hpp"
#include "model/alignment.hpp"

namespace tracebraid::clock {

/// Says how each clock was placed, and reports what a user must know even without asking.
[[nodiscard]] ClockReport explain(const Graph& graph, std::span<const ClockChange> story,
                                  Diagnostics& diagnostics);

}  // namespace tracebraid::clock
