#include "formats/perfetto/read/scan/source_description.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracebraid::perfetto::reader {
namespace {

/// A coarse clock moves once for each tick of the kernel, which has 100 a second at the least.
constexpr std::uint64_t coarse_precision = 10'000'000;

bool shares_machine(const TraceIndex& index, std::uint32_t recording) {
  const std::uint32_t first = index.recordings[recording].first_of_machine;
  return !index.recordings[recording].has_own_time &&
         std::ranges::count(index.recordings, first, &Recording::first_of_machine) > 1;
}

Clock::Kind kind_of_clock(std::uint32_t id) {
  switch (id) {
    case clock_id::realtime:
    case clock_id::monotonic:
    case clock_id::boottime: return Clock::Kind::kernel;
    case clock_id::realtime_coarse:
    case clock_id::monotonic_coarse: return Clock::Kind::kernel_coarse;
    case clock_id::monotonic_raw: return Clock::Kind::kernel_raw;
    default: return Clock::Kind::counter;
  }
}

Clock describe_clock(const TraceIndex& index, const ClockFacts& facts) {
  const ClockKey key = facts.key;
  const Recording& recording = index.recordings[key.recording];
  const bool is_coarse = kind_of_clock(key.id) == Clock::Kind::kernel_coarse;
  Clock clock{.name = clock_name(key.id),
              .precision = is_coarse                    ? coarse_precision
                           : facts.unit.nanoseconds > 1 ? facts.unit.nanoseconds
                                                        : 0,
              .absolute = key.id == clock_id::realtime || key.id == clock_id::realtime_coarse,
              .machine = machine_label(index, key.recording)};
  clock.kind = kind_of_clock(key.id);
  if (key.sequence_id != 0) {
    clock.name += fmt::format("@sequence{}", key.sequence_id);
  } else if (shares_machine(index, key.recording)) {
    clock.identity = fmt::format("{} of machine {} of {}", clock.name, recording.first_of_machine,
                                 index.files[0].name());
  }
  if (key.id >= clock_id::first_global) {
    clock.global_id = key.id;
  }
  if (key.id >= clock_id::first_global || key.id == clock_id::tsc) {
    clock.unit = Clock::Unit::unknown_rate;
  }
  return clock;
}

/// The trace clock, unless that is only the default and the events are all on another.
ClockIndex main_clock_of(const TraceIndex& index) {
  const auto is_trace_clock = [&](const auto& use) { return use.clock == index.trace_clock; };
  ClockIndex first_used = no_clock;
  for (const ChunkIndex& chunk : index.chunks) {
    if (std::ranges::any_of(chunk.spans, is_trace_clock)) {
      return index.trace_clock;
    }
    for (const ReadingSpan& span : chunk.spans) {
      first_used = first_used == no_clock ? span.clock : first_used;
    }
  }
  const bool is_linked = std::ranges::any_of(index.links, [&](const ClockLink& link) {
    return std::ranges::any_of(link.readings, is_trace_clock);
  });
  return is_linked || first_used == no_clock ? index.trace_clock : first_used;
}

}  // namespace

std::string clock_name(std::uint32_t id) {
  constexpr std::string_view names[] = {"",
                                        "REALTIME",
                                        "REALTIME_COARSE",
                                        "MONOTONIC",
                                        "MONOTONIC_COARSE",
                                        "MONOTONIC_RAW",
                                        "BOOTTIME",
                                        "",
                                        "",
                                        "TSC",
                                        "PERF",
                                        "TRACE_FILE"};
  return id < std::size(names) && !names[id].empty() ? std::string(names[id]) : std::to_string(id);
}

std::string machine_label(const TraceIndex& index, std::uint32_t recording) {
  const Recording& first = index.recordings[index.recordings[recording].first_of_machine];
  return !first.machine_name.empty() || first.machine_id == 0
             ? first.machine_name
             : fmt::format("machine{}", first.machine_id);
}

SourceDescription describe(const TraceIndex& index) {
  SourceDescription description{.format = "perfetto",
                                .streams = index.streams,
                                .main_clock = main_clock_of(index),
                                .exchanges = index.exchanges};
  std::vector<std::string> prefixes;
  for (std::uint32_t number = 0; number < index.recordings.size(); ++number) {
    const Recording& recording = index.recordings[number];
    const std::string file(index.files[recording.file].base_name());
    const std::string machine = machine_label(index, number);
    Trace trace{recording.machine_id == 0 ? file : fmt::format("{}/{}", file, machine),
                recording.environment, machine.empty() ? "host" : machine};
    std::string prefix = recording.machine_id != 0 ? machine + "/" : "";
    if (recording.part != 0) {
      trace.name += "/" + part_name(recording);
      prefix += part_name(recording) + "/";
    }
    if (!recording.machine_name.empty()) {
      trace.environment.emplace_back("hostname", recording.machine_name);
    }
    prefixes.push_back(index.files.size() > 1 ? trace.name + "/" : prefix);
    description.traces.push_back(std::move(trace));
  }
  for (Stream& stream : description.streams) {
    stream.name.insert(0, prefixes[stream.trace]);
  }
  for (const ClockFacts& facts : index.clocks) {
    description.clocks.push_back(describe_clock(index, facts));
  }
  for (const ClockLink& link : index.links) {
    if (link.origin != ClockLink::Origin::remote_sync) {
      description.snapshots.push_back({link.readings});
    }
  }
  return description;
}

}  // namespace tracebraid::perfetto::reader
