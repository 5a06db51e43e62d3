#include "hardware/code/host.hpp"

#include <algorithm>

namespace tracebraid::coresight {

std::uint64_t CounterConversion::nanoseconds(std::uint64_t ticks) const {
  const Int128 whole = bits == 64 ? Int128{ticks} : Int128{near} + sign_extend(ticks - near, bits);
  return static_cast<std::uint64_t>(
      std::clamp<Int128>(zero + (whole * multiplier >> shift), 0, end_of_time));
}

Task Hosting::task_at(const Context& context, const Share& share, Processes::Instant now) const {
  constexpr unsigned asid_bits = 8;
  const Processes& processes = *host->processes;
  const std::optional<std::uint32_t> traced = thread_ids == ThreadIds::none   ? std::nullopt
                                              : thread_ids == ThreadIds::vmid ? context.vmid
                                                                              : context.context_id;
  Task task{.cpu = cpu, .tid = traced ? static_cast<std::int32_t>(*traced) : share.thread};
  // Not every 32-bit system leaves room for the ASID, but then its ids are those of known threads.
  if (traced && thread_ids == ThreadIds::above_asid) {
    const auto above = static_cast<std::int32_t>(*traced >> asid_bits);
    const bool is_plain =
        processes.thread_at(task.tid, now) != nullptr && processes.thread_at(above, now) == nullptr;
    task.tid = is_plain ? task.tid : above;
  }
  const Processes::Thread* thread = processes.thread_at(task.tid, now);
  task.pid = thread != nullptr ? thread->pid : task.tid;
  task.layout = task.pid > 0 ? processes.layout_at(task.pid, now) : Processes::Layout();
  return task;
}

}  // namespace tracebraid::coresight
