#pragma once

#include "clock/graph/graph.hpp"

namespace tracebraid::clock {

/// Says how each clock was placed, and reports what a user must know even without asking.
[[nodiscard]] ClockReport explain(const Graph& graph, Diagnostics& diagnostics);

}  // namespace tracebraid::clock
