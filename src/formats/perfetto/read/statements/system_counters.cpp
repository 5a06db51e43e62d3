#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/perfetto/read/statements/statement_writer.hpp"
#include "formats/perfetto/read/statements/system_counter_names.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// The fields of SysStats.
namespace system_stat {
constexpr Tag meminfo = bytes_tag(1);
constexpr Tag vmstat = bytes_tag(2);
constexpr Tag cpu_times = bytes_tag(3);
constexpr Tag forks = varint_tag(4);
constexpr Tag all_interrupts = varint_tag(5);
constexpr Tag interrupts = bytes_tag(6);
constexpr Tag all_soft_interrupts = varint_tag(7);
constexpr Tag soft_interrupts = bytes_tag(8);
constexpr Tag device_frequency = bytes_tag(10);
constexpr Tag cpu_frequency = varint_tag(11);
constexpr Tag pressure = bytes_tag(14);
constexpr Tag thermal_zone = bytes_tag(15);
constexpr Tag idle_states = bytes_tag(16);
constexpr Tag gpu_frequency = varint_tag(17);
}  // namespace system_stat

/// The name of the entry's first field, which counts from 1. Empty for one that is too new.
std::string_view key_name(const std::vector<std::string_view>& names, std::string_view entry) {
  const std::uint64_t index = value_in(entry, varint_tag(1)) - 1;
  return index < names.size() ? names[index] : std::string_view();
}

}  // namespace

void StatementWriter::add_system_stats() {
  static const std::vector<std::string_view> memory = split(meminfo_names, ' ');
  static const std::vector<std::string_view> paging = split(vmstat_names, ' ');
  static const std::vector<std::string_view> pressures =
      split("psi.cpu.some psi.cpu.full psi.io.some psi.io.full psi.mem.some psi.mem.full", ' ');
  for (ProtoReader in(payload_); in.next();) {
    const std::string_view entry = in.wire() == Wire::bytes ? in.bytes() : std::string_view();
    const double value =
        in.wire() == Wire::bytes ? figure_in(entry, 2) : static_cast<double>(in.value());
    switch (in.tag()) {
      case system_stat::meminfo: add_counter(key_name(memory, entry), value * 1024); break;
      case system_stat::vmstat: add_counter(key_name(paging, entry), value); break;
      case system_stat::pressure: add_counter(key_name(pressures, entry), value); break;
      case system_stat::forks: add_counter("num_forks", value); break;
      case system_stat::all_interrupts: add_counter("num_irq_total", value); break;
      case system_stat::all_soft_interrupts: add_counter("num_softirq_total", value); break;
      case system_stat::gpu_frequency: add_counter("gpufreq", value); break;
      case system_stat::thermal_zone: add_counter(bytes_in(entry, bytes_tag(3)), value); break;
      case system_stat::interrupts:
        add_counter(fmt::format("num_irq (id: {})", signed_in(entry, 1)), value);
        break;
      case system_stat::soft_interrupts:
        add_counter(fmt::format("num_softirq (id: {})", signed_in(entry, 1)), value);
        break;
      case system_stat::device_frequency:
        add_counter(fmt::format("{} Frequency", bytes_in(entry, bytes_tag(1))), value);
        break;
      case system_stat::cpu_times:
      case system_stat::idle_states: add_cpu_stats(in); break;
      default: break;
    }
  }
  std::uint32_t cpu = 0;
  for (const std::uint64_t khz : values_in(payload_, field_of(system_stat::cpu_frequency))) {
    add_counter("cpufreq", static_cast<double>(khz), {.cpu = cpu++});
  }
}

void StatementWriter::add_cpu_stats(const ProtoReader& in) {
  const auto cpu = static_cast<std::uint32_t>(signed_in(in.bytes(), 1));
  if (in.tag() == system_stat::idle_states) {
    for_each_in(in.bytes(), 2, [&](std::string_view state) {
      add_counter(fmt::format("cpuidle{}.{}", cpu, bytes_in(state, bytes_tag(1))),
                  figure_in(state, 2), {.cpu = cpu});
    });
    return;
  }
  std::uint32_t field = 2;
  for (const std::string_view mode :
       {"user", "user_nice", "system_mode", "idle", "io_wait", "irq", "softirq", "steal"}) {
    add_counter(fmt::format("cpu.times.{}_ns", mode), figure_in(in.bytes(), field++), {.cpu = cpu});
  }
}

void StatementWriter::add_cpu_frequency() {
  constexpr double hertz_in_khz = 1000;
  add_counter("cpufreq", figure_in(payload_, 2) / hertz_in_khz,
              {.cpu = static_cast<std::uint32_t>(signed_in(payload_, 1))});
}

void StatementWriter::add_display_state() { add_counter("ScreenState", figure_in(payload_, 1)); }

}  // namespace tracebraid::perfetto::reader
