#pragma once

#include "clock/solution.hpp"
#include "match/matcher.hpp"

namespace tracebraid::match {

/// Adds to `recipe` the events that the kept pairs place inside the ticks of coarse clocks.
/// `by_readings` has the maps of that recipe.
void anchor_coarse_events(Matcher& matcher, const Graph& graph, const Alignment& by_readings,
                          Recipe& recipe);

/// Fills in the alignment's rules and the messages that the fits have kept, and returns what each
/// rule found. A message that is still shown as arriving too early is rejected in `graph`.
[[nodiscard]] std::vector<ClockReport::Rule> list_messages(Matcher& matcher, Graph& graph,
                                                           const std::shared_ptr<Spool>& spool,
                                                           Alignment& alignment);

}  // namespace tracebraid::match
