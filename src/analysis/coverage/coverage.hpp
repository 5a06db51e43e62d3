#pragma once

#include "model/braid.hpp"
#include "tracebraid/coverage.hpp"

namespace tracebraid::analysis {

/// Takes a pass over the selected sources and window. Throws Error if they hold no program flow.
[[nodiscard]] Coverage measure_coverage(const Braid& braid);

}  // namespace tracebraid::analysis
