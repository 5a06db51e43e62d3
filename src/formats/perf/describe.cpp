#include "formats/perf/describe.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracebraid::perf {
namespace {

struct KernelClock {
  std::int32_t id;  ///< As clock_gettime takes it.
  std::string_view name;
  Clock::Kind kind;
};

constexpr KernelClock wall_clock{0, "REALTIME", Clock::Kind::kernel};
constexpr KernelClock kernel_clocks[] = {wall_clock,
                                         {1, "MONOTONIC", Clock::Kind::kernel},
                                         {4, "MONOTONIC_RAW", Clock::Kind::kernel_raw},
                                         {7, "BOOTTIME", Clock::Kind::kernel},
                                         {11, "TAI", Clock::Kind::kernel}};

/// Without `perf record -k`, it is the scheduler's clock, which ftrace calls "local".
Clock clock_of(std::optional<std::int32_t> id, const std::string& machine) {
  Clock clock{.name = "local", .machine = machine, .kind = Clock::Kind::kernel_raw};
  if (id) {
    const KernelClock* known = std::ranges::find(kernel_clocks, *id, &KernelClock::id);
    const bool is_known = known != std::end(kernel_clocks);
    clock.name = is_known ? std::string(known->name) : fmt::format("clock{}", *id);
    clock.kind = is_known ? known->kind : Clock::Kind::counter;
    clock.absolute = *id == wall_clock.id;
  }
  return clock;
}

}  // namespace

void describe(const Recording& recording, SourceDescription& description) {
  const Header& header = recording.header;
  Trace& trace = description.traces.emplace_back(Trace{description.name});
  trace.environment.assign(header.environment.begin(), header.environment.end());
  if (!header.environment.contains("tracer_name")) {
    trace.environment.emplace_back("tracer_name", "perf");
  }
  trace.machine = trace.setting("hostname");
  description.format = "perf";
  description.version = trace.setting("tracer_version");
  if (recording.times.empty()) {
    return;
  }
  const std::string& machine = trace.machine;
  // The kernel lets only events of one clock share a buffer.
  const std::optional<std::int32_t> id = header.attributes.all().front().clock_id;
  description.main_clock = 0;
  description.clocks.push_back(clock_of(id, machine));
  if (header.wall_reference && id && id != wall_clock.id) {
    constexpr std::uint64_t microsecond = 1000;  // perf reads the wall clock by gettimeofday.
    description.clocks.emplace_back(clock_of(wall_clock.id, machine)).precision = microsecond;
    description.snapshots.push_back({{{0, Reading{header.wall_reference->time}},
                                      {1, Reading{header.wall_reference->wall_time}}}});
  }
}

void report_limits(const Recording& recording, const Symbols& symbols, Diagnostics& diagnostics) {
  const std::string& file = recording.ranges.front().file.name();
  const auto has_samples_with = [&](Sampled part) {
    return std::ranges::any_of(recording.header.attributes.all(), [&](const Attribute& attribute) {
      return attribute.samples(part) && recording.samples[attribute.index] != 0 &&
             (part != Sampled::ip || attribute.type != Attribute::tracepoint_type);
    });
  };
  if (!symbols.has_any() &&
      (has_samples_with(Sampled::ip) || has_samples_with(Sampled::callchain))) {
    diagnostics.report({.severity = Severity::note,
                        .code = "perf.no_symbols",
                        .file = file,
                        .cause = "its stacks show addresses, because no program is given",
                        .advice = "Name the functions with --symbols ~/.debug, or with the folder "
                                  "of the programs and --kallsyms FILE"});
  }
  if (has_samples_with(Sampled::user_stack)) {
    diagnostics.report({.code = "perf.stack_not_unwound",
                        .file = file,
                        .cause = "its samples hold copies of the stack, which are not unwound, so "
                                 "they lack their callers in user space",
                        .advice = "Record with --call-graph fp, and build with frame pointers"});
  }
  if (recording.has_switches_without_cpu) {
    diagnostics.report({.code = "perf.switches_without_cpu",
                        .file = file,
                        .cause = "its context switches do not name their CPU, so they stay events "
                                 "and give no scheduling",
                        .advice = "Record with --sample-cpu"});
  }
  const AuxLog& aux = recording.aux;
  const bool is_sampled = has_samples_with(Sampled::aux);
  if (is_sampled || (!aux.copies.empty() && !aux.is_coresight())) {
    std::uint64_t bytes = 0;
    for (const AuxLog::Copy& copy : aux.copies) {
      bytes += copy.size;
    }
    diagnostics.report({.code = "perf.unread_trace",
                        .file = file,
                        .lost_bytes = bytes,
                        .cause = fmt::format("its {} trace{} is not decoded. All else is read",
                                             aux.kind_name(), is_sampled ? " inside samples" : ""),
                        .advice = "Let perf inject --itrace make samples of it"});
  }
}

SummaryTable sampled_events(const Recording& recording) {
  SummaryTable table{"sampled_events", {"event", "samples"}};
  for (const Attribute& attribute : recording.header.attributes.all()) {
    table.rows.push_back(
        {attribute.name, static_cast<std::int64_t>(recording.samples[attribute.index])});
  }
  return table;
}

}  // namespace tracebraid::perf
