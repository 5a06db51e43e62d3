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
  /// A message's least latency, which may be negative, or the tolerance of a shared instant.
  std::int64_t margin = 0;
  Direction direction = Direction::simultaneous;
  /// How far each time may be off on its own clock, if it was interpolated.
  std::uint32_t from_doubt = 0;
  std::uint32_t to_doubt = 0;
  std::int64_t longest = 0;  ///< Most such messages take no longer. 0 if that is not known.

  /// Both together, on the clock `to`.
  [[nodiscard]] double doubt(double scale) const { return from_doubt * scale + to_doubt; }

  [[nodiscard]] Observation reversed() const {
    const Direction opposite = direction == Direction::sent       ? Direction::received
                               : direction == Direction::received ? Direction::sent
                                                                  : direction;
    return {to, from, margin, opposite, to_doubt, from_doubt, longest};
  }
};

/// An event that says that its clock may stop or change its rate about now.
struct Announcement {
  enum class Kind : std::uint8_t { sleep, frequency };

  Time time = 0;
  Kind kind = Kind::sleep;
};

/// What a fit needs to know of one of its clocks. Times are in its own nanoseconds.
struct FitClock {
  std::string label;
  double resolution = 1;
  bool stated_rate = true;
  /// If the rate is not stated: how long one of its nanoseconds is known to take.
  double pace = 1;
  Clock::Kind kind = Clock::Kind::counter;
  double wrap_period = 0;                       ///< As in Clock.
  std::span<const Announcement> announcements;  ///< In order of time.
  std::optional<TimeSpan> events;               ///< Covers its events.
  /// The stretches of at least `length` inside `window` that hold no event, in order.
  std::function<std::vector<TimeSpan>(TimeSpan window, Time length)> find_silences =
      [](TimeSpan /*window*/, Time /*length*/) { return std::vector<TimeSpan>(); };
};

struct FitSettings {
  FitClock from;
  FitClock to;
  double max_wander = 1;    ///< In ppm per second.
  bool one_device = false;  ///< One machine keeps both, so they sleep together.
  /// Events with the keys of the pairs go on before or after them on both clocks, and fit no
  /// offset.
  bool lost_before = false;
  bool lost_after = false;
  bool has_changed = false;  ///< The evidence is one piece of several, so its rate may be any.

  /// How long a nanosecond of `to` really takes, if `to` runs `scale` times as fast as `from`.
  [[nodiscard]] double pace_of_to(double scale) const {
    return !to.stated_rate && from.stated_rate ? 1 / scale : to.pace;
  }
  /// A wander in ppm per second, per nanosecond of `to`.
  [[nodiscard]] double per_nanosecond(double wander, double scale) const {
    return wander * 1e-15 * pace_of_to(scale);
  }
  /// The ticks of both clocks, on `to`.
  [[nodiscard]] double ticks(double scale) const { return from.resolution * scale + to.resolution; }
};

/// Something that happened to `from`, as seen against `to`.
struct Change {
  using Kind = ClockReport::Change::Kind;

  Kind kind = Kind::stop;
  TimeSpan when;     ///< On `to`.
  double size = 0;   ///< Of a stop, a jump or wraps, on `to`.
  double speed = 1;  ///< Against its stated rate, or else its usual one.
  double usual_speed = 1;
};

struct Fit {
  Relation relation;
  std::vector<bool> rejected;  ///< By observation.
  std::string assumption;
  std::vector<Problem> remarks;
  bool failed = false;       ///< The evidence contradicts itself, and relates nothing.
  bool steps_back = false;   ///< One of the clocks was set back, so other paths are better.
  bool late_stamps = false;  ///< Some sends were stamped after their message had arrived.
  double wander = 0;         ///< What the bounds assume, in ppm per second.
  double tolerance = 0;      ///< What they assume of a shared instant, on `to`.
  std::vector<SmoothSpan> smooth_spans;
  std::vector<Change> changes;

  /// Adds a remark, unless one of that code is there.
  void remark(Severity severity, std::string code, std::string cause, std::string advice = {});
  void remark(Problem problem);

  /// True for a pair that cannot be as it seems, if this fit is right.
  [[nodiscard]] bool rules_out(const Observation& pair, const FitSettings& settings) const;
};

/// Snapshots, in the order in which they were taken.
[[nodiscard]] Fit fit_snapshots(std::span<const Observation> snapshots,
                                const FitSettings& settings);

/// Matched events in any order: either messages, in one or both directions, or events of one
/// instant, for which a margin of 0 means that no tolerance was stated.
[[nodiscard]] Fit fit_matched(std::span<const Observation> pairs, const FitSettings& settings);

/// Perfetto's rule: the latest snapshot that is not after the reading, plus the distance from it.
[[nodiscard]] Fit follow_latest_snapshot(std::span<const Observation> snapshots,
                                         const FitSettings& settings);

// The parts of `fit_matched`. Each takes pairs in order of `from`, with no cut between them.

[[nodiscard]] Fit fit_pulses(std::span<const Observation> pulses, const FitSettings& settings);
[[nodiscard]] Fit fit_messages(std::span<const Observation> messages, const FitSettings& settings);

}  // namespace tracebraid::clock
