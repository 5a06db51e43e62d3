#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clock/maps/relation.hpp"
#include "tracebraid/clocks.hpp"
#include "tracebraid/error.hpp"

// A fit turns the evidence between two clocks, `from` and `to`, into a Relation.

namespace tracebraid::clock {

/// Seen from the clock `from`: it `sent` to the other, it `received`, or both were read at once.
using Direction = ClockReport::Observation::Kind;

struct Observation {
  Time from = 0;
  Time to = 0;
  std::int64_t margin = 0;  ///< A message's least latency, or the tolerance of a shared instant.
  Direction direction = Direction::simultaneous;
  /// How far each time may be off on its own clock, if it was interpolated.
  std::uint32_t from_doubt = 0;
  std::uint32_t to_doubt = 0;

  /// Both together, on the clock `to`.
  [[nodiscard]] double doubt(double scale) const { return from_doubt * scale + to_doubt; }

  [[nodiscard]] Observation reversed() const {
    const Direction opposite = direction == Direction::sent       ? Direction::received
                               : direction == Direction::received ? Direction::sent
                                                                  : direction;
    return {to, from, margin, opposite, to_doubt, from_doubt};
  }
};

/// What a fit needs to know of one of its clocks.
struct FitClock {
  std::string label;
  double resolution = 1;  ///< In its own nanoseconds.
  bool stated_rate = true;
  /// If the rate is not stated: how long one of its nanoseconds is known to take.
  double pace = 1;
  bool kernel = false;  ///< One of Linux's clocks, which all run within 0.1% of each other.
  bool slewed = false;  ///< MONOTONIC, BOOTTIME or REALTIME: they differ by steps alone.
  /// Covers the stretches of at least `length` inside `window` that hold no event, if any.
  std::function<std::optional<TimeSpan>(TimeSpan window, Time length)> find_silence;
};

struct FitSettings {
  FitClock from;
  FitClock to;
  double max_wander = 1;  ///< In ppm per second.

  /// How long a nanosecond of `to` really takes, if `to` runs `scale` times as fast as `from`.
  [[nodiscard]] double pace_of_to(double scale) const {
    return !to.stated_rate && from.stated_rate ? 1 / scale : to.pace;
  }
  /// A wander in ppm per second, per nanosecond of `to`.
  [[nodiscard]] double per_nanosecond(double wander, double scale) const {
    return wander * 1e-15 * pace_of_to(scale);
  }
};

struct Fit {
  Relation relation;
  std::vector<bool> rejected;  ///< By observation.
  std::string assumption;
  std::vector<Problem> remarks;
  bool failed = false;      ///< The evidence contradicts itself, and relates nothing.
  bool steps_back = false;  ///< One of the clocks was set back, so other paths are better.

  /// Adds a remark, unless one of that code is there.
  void remark(Severity severity, std::string code, std::string cause, std::string advice = {});
};

/// Snapshots, in the order in which they were taken.
[[nodiscard]] Fit fit_snapshots(std::span<const Observation> snapshots,
                                const FitSettings& settings);

/// Events of one instant, in any order. A margin of 0 means that no tolerance was stated.
[[nodiscard]] Fit fit_pulses(std::span<const Observation> pulses, const FitSettings& settings);

/// Messages in one or both directions, in any order.
[[nodiscard]] Fit fit_messages(std::span<const Observation> messages, const FitSettings& settings);

/// Perfetto's rule: the latest snapshot that is not after the reading, plus the distance from it.
[[nodiscard]] Fit follow_latest_snapshot(std::span<const Observation> snapshots,
                                         const FitSettings& settings);

}  // namespace tracebraid::clock
