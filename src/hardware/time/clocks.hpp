#pragma once

#include <optional>
#include <span>
#include <vector>

#include "hardware/time/timed_tapes.hpp"
#include "model/source.hpp"

namespace tracebraid::coresight {

/// What is known of a capture's clocks from outside its trace.
struct StatedRates {
  std::optional<std::uint64_t> by_user;
  std::optional<std::uint64_t> by_snapshot;
};

/// Adds the clocks that the surveys call for to `description`, and completes `timings`.
void describe_clocks(std::span<Unit> units, std::span<Timing> timings, StatedRates rates,
                     SourceDescription& description, Diagnostics& diagnostics);

/// Covers every reading of a unit.
[[nodiscard]] std::vector<ReadingSpan> spans_of(const Unit& unit, const Timing& timing);

}  // namespace tracebraid::coresight
