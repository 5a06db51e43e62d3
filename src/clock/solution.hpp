#pragma once

#include <limits>
#include <memory>
#include <vector>

#include "clock/maps/relation.hpp"
#include "clock/maps/ticks.hpp"
#include "model/alignment.hpp"

namespace tracebraid::clock {

struct Graph;

/// All that the maps and the ClockTree of an Alignment are made of.
struct Recipe {
  static constexpr std::uint32_t no_parent = std::numeric_limits<std::uint32_t>::max();

  /// One physical clock, and the hop by which it is placed.
  struct Branch {
    Relation relation;  ///< Onto the timeline.
    std::uint32_t parent = no_parent;
    Relation hop;  ///< Onto the parent.
    std::vector<SmoothSpan> smooth_spans;
    Time tick = 0;
  };

  /// One clock of one source.
  struct Leaf {
    Nominal nominal;
    std::uint32_t branch = 0;
    bool has_events = false;
    std::uint64_t tick = 1;  ///< In readings.
    std::vector<Anchor> anchors;
  };

  std::vector<Branch> branches;
  std::vector<std::vector<Leaf>> leaves;  ///< By source, and then by clock.
};

struct Solution {
  Alignment alignment;
  ClockReport report;
  std::shared_ptr<const Recipe> recipe;

  /// Takes the recipe, and makes the alignment's maps and tree of it.
  void assemble(Recipe parts);
};

/// With no anchors yet.
[[nodiscard]] Recipe recipe_of(const Graph& graph);

}  // namespace tracebraid::clock
