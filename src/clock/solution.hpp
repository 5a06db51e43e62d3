#pragma once

#include <vector>

#include "clock/maps/relation.hpp"
#include "model/braid.hpp"
#include "tracebraid/clocks.hpp"

namespace tracebraid::clock {

/// What `make_map` made one clock's map of.
struct Recipe {
  Nominal nominal;
  Relation relation;
};

struct Solution {
  Alignment alignment;
  ClockReport report;
  std::vector<Recipe> recipes;  ///< By source, and then by clock.
};

}  // namespace tracebraid::clock
