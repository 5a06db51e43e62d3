#include "formats/ftrace/clocks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::ftrace {
namespace {

struct TraceClock {
  std::string_view spelling;
  std::string_view name;
  Clock::Kind kind = Clock::Kind::counter;
  Clock::Unit unit = Clock::Unit::time;
};

constexpr auto trace_clocks = std::to_array<TraceClock>({
    // All three are the scheduler's clock, which "global" keeps from running back between CPUs.
    {"local", "local", Clock::Kind::kernel_raw},
    {"global", "local", Clock::Kind::kernel_raw},
    {"perf", "local", Clock::Kind::kernel_raw},
    {"mono", "MONOTONIC", Clock::Kind::kernel},
    {"mono_raw", "MONOTONIC_RAW", Clock::Kind::kernel_raw},
    {"boot", "BOOTTIME", Clock::Kind::kernel},
    {"tai", "TAI", Clock::Kind::kernel},
    {"x86-tsc", "TSC", Clock::Kind::counter, Clock::Unit::unknown_rate},
    {"ppc-tb", "ppc-tb", Clock::Kind::counter, Clock::Unit::unknown_rate},
    {"uptime", "uptime", Clock::Kind::counter, Clock::Unit::unknown_rate},  // In jiffies.
    {"counter", "counter", Clock::Kind::counter, Clock::Unit::work},
});

/// Android's atrace computes its seconds as a `float`, whose step is 8 ms after a day. Its two
/// roundings can each be off by up to one step. Returns a bound in nanoseconds.
std::uint64_t precision_of_seconds(std::int64_t nanoseconds) {
  constexpr double printed_step = 1000;
  const auto exact = static_cast<double>(nanoseconds);
  const auto rounded = static_cast<float>(exact / 1e9);
  const double step = 1e9 * (std::nextafter(rounded, std::numeric_limits<float>::max()) - rounded);
  const bool is_float = std::abs(1e9 * rounded - exact) <= printed_step / 2;
  return static_cast<std::uint64_t>(printed_step + (is_float ? 2 * step : 0));
}

void add_snapshot(SourceDescription& description, ClockReading at, Clock other,
                  std::int64_t nanoseconds) {
  std::vector<Clock>& clocks = description.clocks;
  if (clocks[at.clock].name == other.name) {
    return;
  }
  other.machine = clocks[at.clock].machine;
  const auto index =
      static_cast<ClockIndex>(std::ranges::find(clocks, other.name, &Clock::name) - clocks.begin());
  if (index == clocks.size()) {
    clocks.push_back(other);
  }
  clocks[index].precision = std::max(clocks[index].precision, other.precision);
  description.snapshots.push_back(
      {{at, {index, Reading{static_cast<std::uint64_t>(nanoseconds)}}}});
}

}  // namespace

void check_trace_clock(std::string_view name) {
  std::vector<std::string> names;
  for (const TraceClock& clock : trace_clocks) {
    if (clock.spelling == name) {
      return;
    }
    names.emplace_back(clock.spelling);
  }
  throw UsageError(fmt::format("expected one of {}", join(names, ", ")));
}

Clock trace_clock(std::string_view name) {
  const auto* known = std::ranges::find(trace_clocks, name, &TraceClock::spelling);
  if (known == trace_clocks.end()) {
    return {.name = name.empty() ? "trace_clock" : std::string(name)};
  }
  return {.name = std::string(known->name), .unit = known->unit, .kind = known->kind};
}

void add_sync_markers(std::span<const SyncMarker> markers, SourceDescription& description) {
  for (const SyncMarker& marker : markers) {
    const std::vector<std::string_view> parts =
        split(std::string_view(marker.text).substr(SyncMarker::prefix.size()), '=');
    const auto value = [&](const char* unit) {
      return parse_duration(std::string(parts.back()) + unit).value_or(0);
    };
    if (parts[0] == "parent_ts" && value("s") > 0) {
      add_snapshot(description, marker.at,
                   {.name = "MONOTONIC",
                    .precision = precision_of_seconds(value("s")),
                    .kind = Clock::Kind::kernel},
                   value("s"));
    } else if (parts[0] == "realtime_ts" && value("ms") > 0) {
      add_snapshot(description, marker.at,
                   {.name = "REALTIME",
                    .precision = 1'000'000,
                    .absolute = true,
                    .kind = Clock::Kind::kernel},
                   value("ms"));
    }
  }
}

}  // namespace tracebraid::ftrace
