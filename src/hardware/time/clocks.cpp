#include "hardware/time/clocks.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hardware/time/host_clock.hpp"

namespace tracebraid::coresight {
namespace {

constexpr std::string_view counter_name = "arm.coresight.timestamp";

/// Perfetto's id for a global clock of this name: 32-bit FNV-1a with the top bit set.
constexpr std::uint32_t global_clock_id(std::string_view name) {
  std::uint32_t hash = 0x811C9DC5;
  for (const char character : name) {
    hash = (hash ^ static_cast<std::uint8_t>(character)) * 0x01000193U;
  }
  return hash | 0x8000'0000U;
}

ClockIndex add_clock(SourceDescription& description, Clock clock,
                     std::optional<std::uint64_t> frequency) {
  if (frequency.value_or(0) != 0) {
    clock.unit = Clock::Unit::time;
    clock.frequency = *frequency;
  }
  description.clocks.push_back(std::move(clock));
  return static_cast<ClockIndex>(description.clocks.size() - 1);
}

/// Units with short timestamps see only the low bits of the counter that all share.
void unwrap_counters(std::span<const Unit> units, std::span<Timing> timings) {
  std::uint64_t latest_start = 0;
  for (const Timing& timing : timings) {
    if (!timing.survey.epochs.empty()) {
      latest_start = std::max(latest_start, timing.survey.epochs.front().first);
    }
  }
  for (std::size_t index = 0; index < units.size(); ++index) {
    if (const unsigned bits = units[index].traits.timestamp_bits; bits != 0) {
      timings[index].survey.unwrap_towards(latest_start, bits);
    }
  }
}

/// Epochs after a reset are shared only if all units saw as many: else nothing says which is which.
void add_counters(std::span<const Unit> units, std::span<Timing> timings,
                  std::optional<std::uint64_t> frequency, SourceDescription& description) {
  std::size_t most_epochs = 0;
  for (const Timing& timing : timings) {
    most_epochs = std::max(most_epochs, timing.survey.epochs.size());
  }
  const bool agree = std::ranges::all_of(timings, [most_epochs](const Timing& timing) {
    return timing.survey.epochs.empty() || timing.survey.epochs.size() == most_epochs;
  });
  std::vector<ClockIndex> shared;
  for (std::size_t index = 0; index < units.size(); ++index) {
    std::vector<Survey::Epoch>& epochs = timings[index].survey.epochs;
    if (timings[index].host_clock != no_clock) {
      continue;
    }
    for (std::size_t number = 0; number < epochs.size(); ++number) {
      if (number < shared.size()) {
        epochs[number].clock = shared[number];
        continue;
      }
      Clock clock{.name = std::string(counter_name), .unit = Clock::Unit::unknown_rate};
      if (number == 0) {
        clock.global_id = global_clock_id(counter_name);
      } else {
        clock.previous_epoch = epochs[number - 1].clock;
      }
      epochs[number].clock = add_clock(description, std::move(clock), frequency);
      if (number == 0 || agree) {
        shared.push_back(epochs[number].clock);
      }
    }
  }
}

Problem no_time_problem(const Unit& unit, const Survey& survey, std::string_view source,
                        bool takes_rate) {
  const auto problem = [&](std::string_view cause, std::string advice) {
    return unit.problem(Severity::warning, "coresight.no_timestamps", cause, std::move(advice));
  };
  const bool is_of_events = survey.content == Survey::Content::events;
  if (survey.cycles == 0) {
    return problem(is_of_events
                       ? "there are no whole timestamps, so its events have an order but no time"
                       : "there are no timestamps, so its axis counts instructions and not time",
                   "Trace with timestamps to place it in time");
  }
  return problem(is_of_events
                     ? "its local timestamps count ticks at a rate that is not known, so they are "
                       "shown as nanoseconds, with no bound"
                     : "there are no timestamps, so its axis counts cycles and not time",
                 takes_rate ? fmt::format("Give their rate with --frequency {}=RATE", source)
                            : "Trace it with global timestamps, as the capture's other units were");
}

void add_work_clock(const Unit& unit, Timing& timing, bool has_counter, StatedRates rates,
                    SourceDescription& description, Diagnostics& diagnostics) {
  // Where any unit has timestamps, a stated rate is theirs.
  const std::optional<std::uint64_t> frequency = has_counter ? std::nullopt : rates.by_user;
  // No byte of trace stands for a million instructions.
  constexpr unsigned instructions_per_byte_log2 = 20;
  const bool has_cycles = timing.survey.cycles != 0;
  const std::string_view counted = has_cycles ? "cycles"
                                   : timing.survey.content == Survey::Content::events
                                       ? "order"
                                       : "instructions";
  timing.work_is_time = has_cycles && frequency;
  timing.most_work = has_cycles ? timing.survey.cycles
                                : std::min(unit.size, low_bits(36)) << instructions_per_byte_log2;
  timing.work_clock = add_clock(
      description, {.name = fmt::format("{}.{}", unit.name, counted), .unit = Clock::Unit::work},
      frequency);
  if (!timing.work_is_time) {
    diagnostics.report(no_time_problem(unit, timing.survey, description.name, !has_counter));
  }
}

}  // namespace

void describe_clocks(std::span<Unit> units, std::span<Timing> timings, StatedRates rates,
                     SourceDescription& description, Diagnostics& diagnostics) {
  unwrap_counters(units, timings);
  std::optional<std::uint64_t> frequency = rates.by_user ? rates.by_user : rates.by_snapshot;
  for (const Timing& timing : timings) {
    frequency = frequency ? frequency : timing.survey.frequency;
  }
  use_host_clock(units, timings, description, diagnostics);
  add_counters(units, timings, frequency, description);
  tie_to_host_clock(units, timings, description);
  const auto timed = std::ranges::find_if(
      timings, [](const Timing& timing) { return !timing.survey.epochs.empty(); });
  const bool has_counter = timed != timings.end();
  for (std::size_t index = 0; index < units.size(); ++index) {
    const Unit& unit = units[index];
    const Survey& survey = timings[index].survey;
    const bool needs_axis = survey.epochs.empty() && !unit.is_timed_by_shares;
    if (needs_axis && survey.content == Survey::Content::nothing && has_counter) {
      // All that it has to show is gaps, which need no axis of its own.
      timings[index].work_clock = 0;
      timings[index].work_start = timed->survey.epochs.front().first;
    } else if (needs_axis) {
      add_work_clock(unit, timings[index], has_counter, rates, description, diagnostics);
    }
    if (survey.epochs.size() > 1) {
      diagnostics.report(
          unit.problem(Severity::note, "coresight.counter_reset",
                       fmt::format("the timestamp counter starts anew, so it has {} epochs",
                                   survey.epochs.size()),
                       "If it only wrapped, give its width with --counter-bits"));
    }
    if (survey.distrusted != 0) {
      diagnostics.report(
          unit.problem(Severity::warning, "coresight.bad_timestamp",
                       fmt::format("timestamps that are out of order are not used: {} of them",
                                   survey.distrusted),
                       "If there are many, check the registers that give their size and code"));
    }
  }
  description.main_clock = description.clocks.empty() ? no_clock : 0;
}

std::vector<ReadingSpan> spans_of(const Unit& unit, const Timing& timing) {
  const Survey& survey = timing.survey;
  if (unit.is_timed_by_shares) {
    return {{timing.host_clock, Reading{unit.shares.front().first_time()},
             Reading{unit.shares.back().end}}};
  }
  if (survey.epochs.empty()) {
    return {{timing.work_clock, Reading{timing.work_start},
             Reading{timing.work_start + timing.most_work}}};
  }
  std::vector<ReadingSpan> spans;
  for (const Survey::Epoch& epoch : survey.epochs) {
    spans.push_back({epoch.clock, Reading{epoch.first}, Reading{epoch.last}});
  }
  spans.front().first = Reading{unit.reading_of(survey.epochs.front().first - survey.lead)};
  spans.back().last = Reading{unit.reading_of(survey.epochs.back().last + survey.tail)};
  return spans;
}

}  // namespace tracebraid::coresight
