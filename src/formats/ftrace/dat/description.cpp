#include "formats/ftrace/dat/description.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "formats/ftrace/clocks.hpp"
#include "formats/ftrace/names.hpp"

namespace tracebraid::ftrace {
namespace {

Trace describe_recording(const InputFile& file, const DatHeader& header) {
  Trace trace{.name = std::string(file.base_name())};
  if (const std::vector<std::string_view> words = split(header.uname, ' '); words.size() == 4) {
    trace.machine = words[1];
    trace.environment = {{"hostname", trace.machine},
                         {"kernel_release", std::string(words[2])},
                         {"architecture", std::string(words[3])}};
  }
  if (!header.recorder.empty()) {
    trace.environment.emplace_back("trace_cmd_version", header.recorder);
  }
  return trace;
}

Clock describe_clock(const DatHeader& header, const std::string& name, const std::string& machine) {
  Clock clock = trace_clock(name);
  if (header.tsc_scale) {
    clock.unit = Clock::Unit::time;
  }
  clock.offset_ticks = header.offset;
  clock.absolute = header.has_date;
  // A guest's times are converted, so they are on the clock of its host's file.
  if (const auto id = header.time_shift ? header.time_shift->peer() : header.trace_id) {
    clock.identity = fmt::format("{} of trace-cmd's recording {:#x}", clock.name, *id);
  }
  clock.machine = header.time_shift ? "" : machine;
  return clock;
}

}  // namespace

DatDescription describe(const InputFile& file, const DatHeader& header,
                        const std::string& stated_clock) {
  DatDescription result{{.format = "ftrace",
                         .version = "trace.dat " + header.version,
                         .traces = {describe_recording(file, header)}}};
  SourceDescription& source = result.source;
  for (const Instance& instance : header.instances) {
    const Clock clock = describe_clock(
        header, instance.clock.empty() ? stated_clock : instance.clock, source.traces[0].machine);
    const auto index = static_cast<ClockIndex>(
        std::ranges::find(source.clocks, clock.name, &Clock::name) - source.clocks.begin());
    if (index == source.clocks.size()) {
      source.clocks.push_back(clock);
    }
    result.clock_of_instance.push_back(index);
    if (source.streams.empty()) {
      source.main_clock = index;
    }
    for (const CpuData& data : instance.cpus) {
      source.streams.push_back({stream_name(instance.name, data.cpu)});
    }
  }
  return result;
}

}  // namespace tracebraid::ftrace
