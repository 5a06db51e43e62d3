#include "formats/perfetto/events/kernel_packets.hpp"

#include <algorithm>

namespace tracebraid::perfetto::events {
namespace {

using meaning::KernelAction;

/// By ThreadState: the bits of Linux 4.4, which Perfetto assumes of a kernel that it is not told.
constexpr std::uint32_t linux_task_states[] = {0, 2048, 1, 2, 1026, 4, 8, 512, 32, 16, 1, 0};

/// The payload of an FtraceEvent.
void write_ftrace_payload(ProtoWriter& out, const KernelAction& action) {
  using enum KernelAction::Kind;
  const auto write_thread = [&](std::uint32_t first_field, const meaning::ThreadRef& thread) {
    out.bytes(first_field, thread.name);
    out.signed_number(first_field + 1, thread.tid);
    out.signed_number(first_field + 2, thread.priority);
  };

  switch (action.kind) {
    case switch_to:
      out.message(4, [&] {  // sched_switch
        write_thread(1, action.actor);
        out.number(4, linux_task_states[static_cast<std::size_t>(action.state)]);
        write_thread(5, action.subject);
      });
      break;
    case waking:
    case woken:
      out.message(action.kind == waking ? 20 : 17, [&] {  // sched_waking, sched_wakeup
        write_thread(1, action.subject);
        out.number(4, 1);             // success
        out.number(5, action.value);  // target_cpu
      });
      break;
    case new_thread:
    case new_process:
      out.message(235, [&] {  // task_newtask
        constexpr std::uint32_t clone_thread = 0x10000;
        out.signed_number(1, action.subject.tid);
        out.bytes(2, action.subject.name);
        out.number(3, action.kind == new_thread ? clone_thread : 0);
      });
      break;
    case frequency:
    case idle_state:
      out.message(action.kind == frequency ? 11 : 13, [&] {  // cpu_frequency, cpu_idle
        out.number(1, action.value);
        out.number(2, action.cpu);
      });
      break;
  }
}

/// An FtraceEventBundle of actions on one CPU.
void write_bundle(ProtoWriter& out, const Layout& layout, std::span<const KernelAction> actions) {
  out.number(1, actions.front().cpu);
  for (const KernelAction& action : actions) {
    out.message(2, [&] {
      out.number(1, layout.stamp(action.time));
      out.signed_number(2, action.actor.tid);
      write_ftrace_payload(out, action);
    });
  }
}

void write_process_tree(ProtoWriter& out, const meaning::ThreadIdentity& thread) {
  if (!thread.process_name.empty()) {
    out.message(1, [&] {
      out.signed_number(1, thread.pid);
      out.signed_number(2, thread.parent_pid);
      out.bytes(3, thread.process_name);
    });
  }
  if (!thread.tid) {
    return;
  }
  out.message(2, [&] {
    out.signed_number(1, *thread.tid);
    if (!thread.name.empty()) {
      out.bytes(2, thread.name);
    }
    out.signed_number(3, thread.pid);
  });
}

}  // namespace

void write_identities(ProtoWriter& out, const Layout& layout,
                      std::span<const meaning::ThreadIdentity> threads) {
  for (const meaning::ThreadIdentity& thread : threads) {
    write_packet(out, layout, layout.machine_by_host[thread.machine], thread.time, [&] {
      out.message(packet::process_tree, [&] { write_process_tree(out, thread); });
    });
  }
}

void write_kernel_actions(ProtoWriter& out, const Layout& layout, std::span<KernelAction> actions) {
  const auto cpu_of = [](const KernelAction& action) {
    return std::pair(action.machine, action.cpu);
  };
  std::ranges::stable_sort(actions, {}, cpu_of);
  while (!actions.empty()) {
    const KernelAction& first = actions.front();
    const auto count = static_cast<std::size_t>(
        std::ranges::upper_bound(actions, cpu_of(first), {}, cpu_of) - actions.begin());
    write_packet(out, layout, layout.machine_by_host[first.machine], first.time, [&] {
      out.message(packet::ftrace_events, [&] { write_bundle(out, layout, actions.first(count)); });
    });
    actions = actions.subspan(count);
  }
}

}  // namespace tracebraid::perfetto::events
