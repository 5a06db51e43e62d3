#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/perfetto/read/statements/statement_writer.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// By PerfEvents.Counter.
constexpr std::string_view perf_counter_names[] = {"unknown",
                                                   "cpu-clock",
                                                   "page-faults",
                                                   "task-clock",
                                                   "context-switches",
                                                   "cpu-migrations",
                                                   "minor-faults",
                                                   "major-faults",
                                                   "alignment-faults",
                                                   "emulation-faults",
                                                   "cpu-cycles",
                                                   "instructions",
                                                   "cache-references",
                                                   "cache-misses",
                                                   "branch-instructions",
                                                   "branch-misses",
                                                   "bus-cycles",
                                                   "stalled-cycles-frontend",
                                                   "stalled-cycles-backend",
                                                   "ref-cycles",
                                                   "dummy"};

/// An event that triggers samples and one that follows it have the same fields under other numbers.
struct PerfEventFields {
  std::uint32_t name;
  std::uint32_t counter;
  std::uint32_t tracepoint;
};

std::string perf_event_name(std::string_view event, PerfEventFields fields) {
  const std::uint64_t counter = value_in(event, varint_tag(fields.counter));
  for (const std::string_view name :
       {bytes_in(event, bytes_tag(fields.name)),
        bytes_in(bytes_in(event, bytes_tag(fields.tracepoint)), bytes_tag(1))}) {
    if (!name.empty()) {
      return std::string(name);
    }
  }
  return std::string(perf_counter_names[counter < std::size(perf_counter_names) ? counter : 0]);
}

std::string_view text_of_name(Name name) { return name != nullptr ? *name : std::string_view(); }

}  // namespace

void StatementWriter::take_sampling_defaults() {
  constexpr std::uint64_t per_second = 1'000'000'000;
  const std::string_view defaults = bytes_in(
      bytes_in(packet_.envelope->bytes, tag::packet::defaults), tag::defaults::perf_sample);
  if (defaults.empty()) {
    return;
  }
  const std::string_view trigger = bytes_in(defaults, bytes_tag(1));
  StatementState::Sampling sampling{{perf_event_name(trigger, {10, 4, 3})}};
  for_each_in(defaults, 4, [&](std::string_view follower) {
    sampling.events.push_back(perf_event_name(follower, {4, 1, 2}));
  });
  const std::uint64_t frequency = value_in(trigger, varint_tag(2));
  sampling.period = frequency != 0 && sampling.events[0].ends_with("-clock")
                        ? per_second / frequency
                        : std::max<std::uint64_t>(value_in(trigger, varint_tag(1)), 1);
  state_.samplings[packet_.sequence->index] = std::move(sampling);
}

void StatementWriter::add_perf_sample() {
  constexpr std::uint32_t trigger_count = 6;
  constexpr std::uint32_t follower_counts = 7;
  std::vector<std::uint64_t> counts = values_in(payload_, trigger_count);
  const std::uint64_t callstack = value_in(payload_, varint_tag(4));
  if (counts.empty() && callstack == 0) {
    return;  // It only tells of a loss, or of the profiler.
  }
  StatementState::Sampling& sampling = state_.samplings[packet_.sequence->index];
  if (sampling.events.empty()) {
    sampling.events.emplace_back("cpu-clock");  // Profilers that state no defaults knew no other.
  }
  const auto cpu = static_cast<std::uint32_t>(signed_in(payload_, 1));
  for (const std::uint64_t count : values_in(payload_, follower_counts)) {
    counts.push_back(count);
  }
  for (std::size_t event = 0; event < std::min(counts.size(), sampling.events.size()); ++event) {
    add_counter(sampling.events[event], static_cast<double>(counts[event]), {.cpu = cpu});
  }
  add_sample(packet_.stamp,
             {.owner = {signed_in(payload_, 2), signed_in(payload_, 3), cpu},
              .event = sampling.events[0],
              .weight = sampling.period},
             callstack);
}

void StatementWriter::add_streaming_profile() {
  constexpr std::uint64_t nanoseconds_in_microsecond = 1000;
  const std::vector<std::uint64_t> callstacks = values_in(payload_, 1);
  const std::vector<std::uint64_t> steps = values_in(payload_, 2);
  const LegacyThread& thread = packet_.state->thread;
  ClockIndex clock = walker_.clock(clock_id::monotonic);
  if (clock == no_clock) {
    clock = walker_.clock(packet_.recording->default_clock_id(packet_.position));
  }
  std::uint64_t time_us = packet_.profile_start_us;
  for (std::size_t item = 0; item < std::min(callstacks.size(), steps.size()); ++item) {
    time_us += steps[item];
    add_sample({time_us * nanoseconds_in_microsecond, clock},
               {.owner = {thread.pid, thread.tid}, .event = "sample"}, callstacks[item]);
  }
}

void StatementWriter::add_sample(const Stamp& stamp, statement::Sample sample,
                                 std::uint64_t callstack) {
  std::vector<std::string> names;
  for (const std::uint64_t frame :
       values_in(text_of_name(packet_.interned(Interned::callstack, callstack)), 2)) {
    names.push_back(frame_name(frame));
  }
  const std::vector<std::string_view> stack(names.begin(), names.end());
  sample.stack = stack;
  add(stamp, sample);
}

/// Its function, or else its place in its file.
std::string StatementWriter::frame_name(std::uint64_t frame) const {
  const std::string_view fields = text_of_name(packet_.interned(Interned::frame, frame));
  const std::string_view function =
      text_of_name(packet_.interned(Interned::function_name, value_in(fields, varint_tag(2))));
  if (!function.empty()) {
    return std::string(function);
  }
  const std::vector<std::uint64_t> path = values_in(
      text_of_name(packet_.interned(Interned::mapping, value_in(fields, varint_tag(3)))), 7);
  const std::string_view file =
      path.empty() ? "" : text_of_name(packet_.interned(Interned::mapping_path, path.back()));
  return fmt::format("{}{}{:#x}", file, file.empty() ? "" : "+", value_in(fields, varint_tag(4)));
}

}  // namespace tracebraid::perfetto::reader
