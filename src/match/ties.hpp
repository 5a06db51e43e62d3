#pragma once

#include "clock/graph/graph.hpp"
#include "match/pairing/partners.hpp"

namespace tracebraid::match {

/// Roughly when a time of the match's left clock is on its right, if other evidence tells. It
/// refers to `graph`.
[[nodiscard]] std::function<Time(Time)> hint_for(const Graph& graph, const Match& match);

/// Says that several offsets fit, with the `--offset` that chooses each.
[[nodiscard]] Problem tie_warning(const Graph& graph, const Match& match, const Rule& rule);

}  // namespace tracebraid::match
