#pragma once

#include <span>

#include "clock/fit/fit.hpp"

namespace tracebraid::clock {

/// The times of announcements of `clock` that may mean something. A kind that keeps coming inside
/// the `steady` spans, as Zephyr's sleeps do on a counter that runs on, does not.
[[nodiscard]] std::vector<Time> serious_announcements(const FitClock& clock,
                                                      std::span<const TimeSpan> steady);

/// A change shows only between two pairs. Widens the limits of `fit` before the first and after
/// the last, or takes them away, where anything speaks for a change there. `pairs` are in order of
/// `from`, and `fit.rejected` is in theirs.
void doubt_the_ends(std::span<const Observation> pairs, const FitSettings& settings, Fit& fit);

}  // namespace tracebraid::clock
