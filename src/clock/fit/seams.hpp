#pragma once

#include <span>
#include <vector>

#include "clock/fit/piece.hpp"

namespace tracebraid::clock {

/// Joins the pieces of matched events, in order and on both clocks forward, into `fit.relation`,
/// and tells in `fit.changes` what happened between them. `announced` is on the clock `from`.
void join_pieces(std::span<const Piece> pieces, std::span<const Time> announced,
                 const FitSettings& settings, Fit& fit);

}  // namespace tracebraid::clock
