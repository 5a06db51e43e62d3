#include "clock/report/wording.hpp"

#include <fmt/core.h>

#include <cmath>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid {

std::string_view to_string(Evidence evidence) {
  constexpr std::string_view names[] = {"reference",      "same_clock", "snapshots",
                                        "matched_events", "offset",     "wall_clock",
                                        "previous_epoch", "none"};
  return names[static_cast<std::size_t>(evidence)];
}

std::string_view to_string(ClockReport::Change::Kind kind) {
  constexpr std::string_view names[] = {"stop", "jump", "wraps", "rate", "reset"};
  return names[static_cast<std::size_t>(kind)];
}

namespace clock {

std::string how_placed(const ClockReport::Clock& clock) {
  const std::string next = clock.path.size() > 1 ? clock.path[1] : "";
  switch (clock.evidence) {
    case Evidence::reference: return "is the reference";
    case Evidence::same_clock: return "is the same clock as " + next;
    case Evidence::snapshots:
    case Evidence::matched_events:
      return fmt::format("is placed on {} by {}", next,
                         pairs_in_words(clock.evidence, clock.pairs, clock.rejected_pairs));
    case Evidence::offset: return "is placed by the offset that was given";
    case Evidence::wall_clock: return fmt::format("is placed on {} by the wall clock alone", next);
    case Evidence::previous_epoch:
      return fmt::format("is shown back to back with {}, across a reset", next);
    case Evidence::none: break;
  }
  return "is unrelated to the reference";
}

std::string exact_seconds(std::int64_t nanoseconds) {
  return fmt::format("{}{}.{:09} s", nanoseconds < 0 ? "-" : "",
                     std::abs(nanoseconds / nanoseconds_per_second),
                     std::abs(nanoseconds % nanoseconds_per_second));
}

std::string signed_duration(std::int64_t nanoseconds) {
  const bool is_short = nanoseconds / nanoseconds_per_second == 0;
  return (nanoseconds > 0 ? "+" : "") +
         (is_short ? format_duration(nanoseconds) : exact_seconds(nanoseconds));
}

std::string drift_in_words(const ClockReport::Clock& clock) {
  if (clock.measured_frequency) {
    return fmt::format("measures {:.0f} Hz", *clock.measured_frequency);
  }
  const double ppm = clock.drift_ppm;
  if (std::abs(ppm) >= 1e5) {
    return fmt::format("{:.9g} times the timeline's rate", 1 + ppm / 1e6);
  }
  return std::abs(ppm) < 0.0005
             ? "none"
             : fmt::format("{:.3f} ppm {}", std::abs(ppm), ppm > 0 ? "fast" : "slow");
}

std::string bound_in_words(const ClockReport::Clock& clock) {
  if (!clock.bound) {
    return "none is known";
  }
  if (clock.bound == clock.worst_bound) {
    return clock.bound == 0 ? "exact" : "±" + format_duration(*clock.bound);
  }
  return fmt::format("±{} typically, {}", format_duration(*clock.bound),
                     clock.worst_bound ? "±" + format_duration(*clock.worst_bound) + " at worst"
                                       : "and none in places");
}

std::string pairs_in_words(Evidence evidence, std::uint64_t kept, std::uint64_t rejected) {
  return counted(kept, evidence == Evidence::snapshots ? "snapshot" : "matched pair") +
         (rejected == 0 ? "" : fmt::format(" ({} more rejected)", rejected));
}

std::string outcome_in_words(const ClockReport::Rule& rule) {
  return fmt::format("{}: {}, {} unpaired", rule.automatic ? " (found by auto)" : "",
                     pairs_in_words(Evidence::matched_events, rule.pairs, rule.rejected_pairs),
                     counted(rule.unpaired_events, "event"));
}

std::string rejection_in_words(const ClockReport::Observation& pair) {
  using Kind = ClockReport::Observation::Kind;
  if (pair.kind == Kind::simultaneous) {
    return fmt::format("{} off the fit", signed_duration(pair.residual));
  }
  const std::int64_t latency = pair.kind == Kind::sent ? pair.residual : -pair.residual;
  return fmt::format("{}, with a latency of {}", pair.kind == Kind::sent ? "sent" : "received",
                     format_duration(latency));
}

}  // namespace clock
}  // namespace tracebraid
