#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "hardware/flow/tape_reader.hpp"
#include "model/source.hpp"

namespace tracebraid::coresight {

/// Whether a timestamp step has a value at all. Zero means that the counter was not known.
[[nodiscard]] inline bool has_time(const Step& timestamp) {
  return timestamp.flag && timestamp.address != 0;
}

/// What a unit's timestamps are worth, from a pass over its packets that follows no code.
struct Survey {
  /// Timestamps that are read alike. Those that `has_time` are numbered from 0.
  struct Run {
    std::uint64_t first = 0;
    std::uint32_t epoch = 0;
    std::uint64_t offset = 0;  ///< Added to their values, for the times the counter has wrapped.
    bool is_trusted = true;
  };

  /// Readings between resets of the counter.
  struct Epoch {
    std::uint64_t first = 0;
    std::uint64_t last = 0;
    ClockIndex clock = no_clock;  ///< Set by the source.
  };

  /// The first and last timestamp in a share of a hosted unit.
  struct Visit {
    const Share* share = nullptr;
    std::uint64_t first = 0;
    std::uint64_t last = 0;
  };

  enum class Content : std::uint8_t { nothing, events, instructions };

  std::vector<Run> runs;
  std::vector<Epoch> epochs;  ///< None if there is no timestamp.
  std::vector<Visit> visits;
  std::uint64_t distrusted = 0;
  /// Guesses of the ticks before the first timestamp and after the last.
  std::uint64_t lead = 0;
  std::uint64_t tail = 0;
  std::uint64_t cycles = 0;
  std::optional<std::uint64_t> frequency;  ///< Of the counter, as the trace last stated it.
  Content content = Content::instructions;

  /// Moves the first epoch by whole turns of a counter of `bits` bits, to start nearest to `start`.
  void unwrap_towards(std::uint64_t start, unsigned bits);
};

[[nodiscard]] Survey survey(const Unit& unit, ReadAhead read_ahead);

}  // namespace tracebraid::coresight
