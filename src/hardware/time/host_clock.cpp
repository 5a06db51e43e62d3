#include "hardware/time/host_clock.hpp"

#include <algorithm>

namespace tracebraid::coresight {
namespace {

/// In nanoseconds: how far outside its fragment a timestamp may seem. The system updates its own
/// conversion now and then, and the recorded one is that of the start.
constexpr std::uint64_t conversion_slack = 100'000;

/// Damage can spoil a few timestamps, but another counter is off in nearly every fragment.
bool agrees_with_fragments(const Survey& survey, const CounterConversion& conversion) {
  const auto agreeing = std::ranges::count_if(survey.visits, [&](const Survey::Visit& visit) {
    const std::uint64_t first = conversion.nanoseconds(visit.first);
    return first != 0 && first + conversion_slack >= visit.share->start.value_or(0) &&
           conversion.nanoseconds(visit.last) <= visit.share->end + conversion_slack;
  });
  return 2 * static_cast<std::size_t>(agreeing) > survey.visits.size();
}

bool converts(const Unit& unit, const Survey& survey, bool host_has_time, Diagnostics& findings) {
  const Hosting& hosting = *unit.hosting;
  const std::optional<CounterConversion>& conversion = hosting.host->conversion;
  if (!conversion || !host_has_time || survey.epochs.size() != 1) {
    return false;
  }
  const Survey::Epoch& epoch = survey.epochs.front();
  const bool is_one_turn =
      conversion->bits == 64 ||
      epoch.last - epoch.first + survey.lead + survey.tail < low_bits(conversion->bits - 2);
  if (!is_one_turn || !agrees_with_fragments(survey, *conversion)) {
    findings.report({.code = "coresight.other_counter",
                     .file = unit.buffer->name(),
                     .cause = "the trace's timestamps are not those of the system's counter, so "
                              "they are placed by when the kernel started and stopped the trace"});
    return false;
  }
  if (!hosting.counts_with_host) {
    findings.report({.severity = Severity::note,
                     .code = "coresight.assumed_counter",
                     .file = unit.buffer->name(),
                     .cause = "the trace's timestamps are taken for the system's counter. The "
                              "recording does not say so, but the times of its records agree"});
  }
  return true;
}

}  // namespace

void use_host_clock(std::span<Unit> units, std::span<Timing> timings,
                    const SourceDescription& description, Diagnostics& diagnostics) {
  Diagnostics findings;
  for (std::size_t index = 0; index < units.size(); ++index) {
    Unit& unit = units[index];
    Timing& timing = timings[index];
    if (!unit.hosting) {
      continue;
    }
    const Host& host = *unit.hosting->host;
    const bool host_has_time = description.clocks[host.clock].unit == Clock::Unit::time;
    if (timing.survey.epochs.empty()) {
      unit.is_timed_by_shares = true;
      timing.host_clock = host.clock;
      timing.work_is_time = host_has_time;
      findings.report(
          {.code = "coresight.no_timestamps",
           .file = unit.buffer->name(),
           .cause = host_has_time ? "the trace has no timestamps, so its events are only known to "
                                    "lie between the kernel's starting and stopping it"
                                  : "neither the trace nor the kernel's records have timestamps, "
                                    "so its events have an order but no time",
           .advice = "Trace with timestamps to place it finely in time"});
    } else if (converts(unit, timing.survey, host_has_time, findings)) {
      unit.hosting->conversion = host.conversion;
      timing.survey.epochs.front().clock = timing.host_clock = host.clock;
    }
  }
  // What holds for each of a hundred CPUs is said once.
  std::string last_code;
  for (Problem problem : findings.problems()) {
    if (std::exchange(last_code, problem.code) != problem.code) {
      problem.count = 1;
      diagnostics.report(std::move(problem));
    }
  }
}

void tie_to_host_clock(std::span<const Unit> units, std::span<const Timing> timings,
                       SourceDescription& description) {
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Survey& survey = timings[index].survey;
    if (!units[index].hosting || timings[index].host_clock != no_clock ||
        survey.epochs.size() != 1) {
      continue;
    }
    const ClockIndex host = units[index].hosting->host->clock;
    const ClockIndex counter = survey.epochs.front().clock;
    if (description.clocks[host].unit != Clock::Unit::time) {
      continue;
    }
    for (const Survey::Visit& visit : survey.visits) {
      if (visit.share->start) {
        description.exchanges.push_back(
            {{host, Reading{*visit.share->start}}, {counter, Reading{visit.first}}});
      }
      description.exchanges.push_back(
          {{counter, Reading{visit.last}}, {host, Reading{visit.share->end}}});
    }
  }
}

}  // namespace tracebraid::coresight
