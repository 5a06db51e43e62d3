#include "meaning/vocabularies/linux/dialects.hpp"

#include <algorithm>

namespace tracebraid::meaning {
namespace {

constexpr Spelling lttng_events[] = {
    {"cpu_frequency", "power_cpu_frequency"},
    {"cpu_idle", "power_cpu_idle"},
    {"softirq_*", "irq_softirq_*"},
    {"sys_enter_*", "syscall_entry_*"},
    {"sys_exit_*", "syscall_exit_*"},
    {"compat_sys_enter_*", "compat_syscall_entry_*"},
    {"compat_sys_exit_*", "compat_syscall_exit_*"},
    {"sys_exit", "exit_syscall"},
};

// The kernel says "pid" of a thread and "tgid" of a process.
constexpr Spelling lttng_fields[] = {
    {"pid", "tid"},
    {"tgid", "pid"},
    {"prev_pid", "prev_tid"},
    {"next_pid", "next_tid"},
    {"parent_pid", "parent_tid"},
    {"parent_tgid", "parent_pid"},
    {"child_pid", "child_tid"},
    {"child_tgid", "child_pid"},
};

constexpr LinuxDialect lttng{.events = lttng_events,
                             .fields = lttng_fields,
                             .priority_offset = 100,
                             .irq_name = "IRQ {0} ({1})",
                             .softirq_name = "softirq {1}"};
/// Also of Perfetto and perf, which record through it.
constexpr LinuxDialect ftrace;
/// What `perf data convert` writes.
constexpr LinuxDialect converted_perf{.has_subsystem = true};

}  // namespace

const LinuxDialect& lttng_dialect() { return lttng; }

const LinuxDialect& dialect_of(const EventClass& type) {
  const auto has = [&](std::string_view name, bool in_payload) {
    return std::ranges::any_of(type.fields, [&](const Field& field) {
      return field.name == name && (field.scope == Scope::payload) == in_payload;
    });
  };
  if (has("perf_tid", true)) {
    return converted_perf;
  }
  const bool has_kernel_names = has("next_pid", true) || has("cpu", false) ||
                                (type.name.starts_with("sched_wak") && has("pid", true));
  return has_kernel_names ? ftrace : lttng;
}

std::string LinuxDialect::usual_name(std::string_view event) const {
  if (has_subsystem) {
    return std::string(event.substr(event.find(':') + 1));
  }
  for (const auto& [usual, spelt] : events) {
    const std::size_t stem = spelt.size() - 1;
    if (spelt.ends_with('*') && event.starts_with(spelt.substr(0, stem))) {
      return std::string(usual.substr(0, usual.size() - 1)).append(event.substr(stem));
    }
    if (event == spelt) {
      return std::string(usual);
    }
  }
  return std::string(event);
}

}  // namespace tracebraid::meaning
