#include "formats/perf/etm/capture.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/text.hpp"
#include "hardware/bits.hpp"

// The layout is that of Linux's tools/perf/util/cs-etm.h and include/linux/coresight-pmu.h.

namespace tracebraid::perf {
namespace {

using coresight::Capture;
using coresight::ThreadIds;

/// How one kind of trace unit is described.
struct UnitLayout {
  std::uint64_t magic;
  std::string_view type;
  std::string_view parameters;
  std::size_t first_version_count;  ///< Version 0 does not say how many parameters follow.
  std::string_view id_register;
};

constexpr UnitLayout unit_layouts[] = {
    {0x3030303030303030, "etm3", "etmcr etmtraceidr etmccer etmidr", 4, "etmtraceidr"},
    {0x4040404040404040, "etm4",
     "trcconfigr trctraceidr trcidr0 trcidr1 trcidr2 trcidr8 trcauthstatus ts_source", 7,
     "trctraceidr"},
    {0x5050505050505050, "ete",
     "trcconfigr trctraceidr trcidr0 trcidr1 trcidr2 trcidr8 trcauthstatus trcdevarch ts_source", 8,
     "trctraceidr"},
};

constexpr std::size_t info_header_words = 3;  // The version, the CPUs' number, the snapshot flag.
constexpr std::uint64_t virtual_timestamps = 1;

ThreadIds thread_ids_of(const coresight::TraceUnit& unit) {
  if (const std::optional<std::uint64_t> control = unit.find("etmcr")) {
    const bool has_whole_context_id = coresight::bit_field(*control, 15, 14) == 3;
    return has_whole_context_id ? ThreadIds::above_asid : ThreadIds::none;
  }
  const std::uint64_t config = unit.find("trcconfigr").value_or(0);
  const bool has_vmid = coresight::has_bit(config, 7);
  const bool vmid_is_context_id = coresight::has_bit(config, 15);
  return has_vmid && vmid_is_context_id  ? ThreadIds::vmid
         : coresight::has_bit(config, 6) ? ThreadIds::context_id
                                         : ThreadIds::none;
}

/// The kernel of a recent recording gives a unit its trace ID only as it starts to trace.
struct HardwareId {
  explicit HardwareId(std::uint64_t value)
      : trace_id(value & 0xFFU), sink(static_cast<std::uint32_t>(value >> 8U)) {}

  std::uint64_t trace_id;
  std::uint32_t sink;  ///< 0 where IDs are unique among all sinks.
};

class CaptureBuilder {
public:
  CaptureBuilder(const AuxLog& log, const InputFile& file) : log_(log), file_(file) {}

  /// Returns false if the description breaks off.
  bool read_units(const std::shared_ptr<const coresight::Host>& host) {
    std::span<const std::uint64_t> words = log_.info;
    if (words.size() < info_header_words) {
      return false;
    }
    const bool has_counts = words[0] != 0;
    const auto cpus = static_cast<std::uint32_t>(words[1]);
    words = words.subspan(info_header_words);
    for (std::uint32_t count = 0; count < cpus; ++count) {
      const std::size_t head = has_counts ? 3 : 2;
      const UnitLayout* layout =
          std::ranges::find(unit_layouts, words.size() < head ? 0 : words[0], &UnitLayout::magic);
      if (layout == std::end(unit_layouts)) {
        return false;
      }
      const std::uint64_t size = has_counts ? words[2] : layout->first_version_count;
      if (size > words.size() - head) {
        return false;
      }
      add_unit(*layout, static_cast<std::int32_t>(words[1]), words.subspan(head, size), host);
      words = words.subspan(head + size);
    }
    return true;
  }

  void add(const AuxFragment& found) {
    const coresight::Fragment& fragment = found.fragment;
    const std::size_t buffer = found.is_framed ? framed_buffer(fragment) : raw_buffer(fragment);
    capture_.buffers[buffer].fragments->emplace_back(fragment).cpu =
        found.is_of_thread ? coresight::unknown_id : fragment.cpu;
  }

  Capture take() { return std::move(capture_); }

private:
  void add_unit(const UnitLayout& layout, std::int32_t cpu, std::span<const std::uint64_t> values,
                const std::shared_ptr<const coresight::Host>& host) {
    const std::string name = fmt::format("etm/cpu{}", cpu);
    coresight::TraceUnit unit{.name = name, .type = std::string(layout.type)};
    const std::vector<std::string_view> names = split(layout.parameters, ' ');
    for (std::size_t index = 0; index < std::min(names.size(), values.size()); ++index) {
      unit.registers.emplace(names[index], values[index]);
    }
    if (coresight::bit_field(unit.find("etmidr").value_or(0), 11, 8) == 3) {
      unit.type = "pft";
    }
    if (const auto id = log_.hardware_ids.find(cpu); id != log_.hardware_ids.end()) {
      unit.registers[std::string(layout.id_register)] = HardwareId(id->second).trace_id;
    }
    const coresight::Hosting hosting{host, cpu, thread_ids_of(unit),
                                     unit.find("ts_source") == virtual_timestamps};
    units_.emplace(cpu, Capture::Unit{.settings = std::move(unit), .hosting = hosting});
  }

  std::size_t add_buffer(coresight::Framing framing) {
    capture_.buffers.push_back({{file_}, framing, std::vector<coresight::Fragment>()});
    return capture_.buffers.size() - 1;
  }

  [[nodiscard]] std::uint32_t sink_of(std::int32_t cpu) const {
    const auto& ids = log_.hardware_ids;
    const auto id = ids.find(cpu);
    return ids.empty() ? 0 : HardwareId((id == ids.end() ? ids.begin() : id)->second).sink;
  }

  /// Frames may be of any unit that shares the sink.
  std::size_t framed_buffer(const coresight::Fragment& fragment) {
    const std::uint32_t sink = sink_of(fragment.cpu);
    const auto [entry, is_new] = by_sink_.try_emplace(sink);
    if (is_new) {
      entry->second = add_buffer(coresight::Framing::frames);
      for (const auto& [cpu, unit] : units_) {
        // Where IDs are given late, one that was never given is a stand-in, and may be another's.
        const bool has_id = log_.hardware_ids.empty() || log_.hardware_ids.contains(cpu);
        if (has_id && sink_of(cpu) == sink) {
          capture_.units.emplace_back(unit).buffer = entry->second;
        }
      }
    }
    return entry->second;
  }

  /// Without frames, the trace is that of the CPU, or of the thread on any CPU: all are set alike.
  std::size_t raw_buffer(const coresight::Fragment& fragment) {
    const bool has_cpu = fragment.cpu != coresight::unknown_id;
    const auto [entry, is_new] =
        by_writer_.try_emplace({fragment.cpu, has_cpu ? 0 : fragment.thread});
    if (is_new) {
      entry->second = add_buffer(coresight::Framing::raw);
      if (const auto described = has_cpu ? units_.find(fragment.cpu) : units_.begin();
          described != units_.end()) {
        Capture::Unit& unit = capture_.units.emplace_back(described->second);
        unit.buffer = entry->second;
        if (!has_cpu) {
          unit.settings.name = fmt::format("etm/thread{}", fragment.thread);
          unit.hosting->cpu = coresight::unknown_id;
        }
      }
    }
    return entry->second;
  }

  const AuxLog& log_;
  const InputFile& file_;
  Capture capture_;
  std::map<std::int32_t, Capture::Unit> units_;  ///< By CPU, without a buffer.
  std::map<std::uint32_t, std::size_t> by_sink_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> by_writer_;
};

}  // namespace

Capture describe_capture(const AuxLog& log, const std::vector<AuxFragment>& fragments,
                         const InputFile& file, const std::shared_ptr<const coresight::Host>& host,
                         Diagnostics& diagnostics) {
  CaptureBuilder builder(log, file);
  if (!builder.read_units(host)) {
    diagnostics.report({.severity = Severity::damage,
                        .code = "perf.bad_trace_units",
                        .file = file.name(),
                        .cause = "the list of CoreSight trace units is cut, or has one of an "
                                 "unknown kind. The trace of those from there on is not read"});
  }
  for (const AuxFragment& fragment : fragments) {
    builder.add(fragment);
  }
  Capture capture = builder.take();
  capture.path = file.name();
  if (const auto& conversion = log.conversion) {
    constexpr Uint128 second = 1'000'000'000;
    capture.timestamp_frequency = static_cast<std::uint64_t>(
        ((second << conversion->shift) + conversion->multiplier / 2) / conversion->multiplier);
  }
  return capture;
}

}  // namespace tracebraid::perf
