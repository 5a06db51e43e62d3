#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "meaning/fields.hpp"

namespace tracebraid::meaning {

/// How one family of tracers records the events of the Linux kernel. The vocabulary is written in
/// the kernel's own names, which ftrace has.
struct LinuxDialect {
  std::span<const Spelling> events;  ///< A "*" at the end of both stands for the same rest.
  std::span<const Spelling> fields;
  bool has_subsystem = false;        ///< As in "sched:sched_switch".
  std::int32_t priority_offset = 0;  ///< What it takes off the kernel's number.

  // Patterns for the names of slices, with the interrupt's number and its name.
  std::string_view irq_name = "IRQ ({1})";
  std::string_view softirq_name = "{1}";

  /// The kernel's name for an event.
  [[nodiscard]] std::string usual_name(std::string_view event) const;
};

[[nodiscard]] const LinuxDialect& lttng_dialect();
/// Told by the names in the class itself, so no format is asked.
[[nodiscard]] const LinuxDialect& dialect_of(const EventClass& type);

}  // namespace tracebraid::meaning
