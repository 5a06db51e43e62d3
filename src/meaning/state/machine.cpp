#include "meaning/state/machine.hpp"

#include <fmt/core.h>

namespace tracebraid::meaning {
namespace {

/// The process of threads that have no numbers. Perfetto gives pids 0 to 2 a meaning from Linux.
constexpr std::int64_t handle_pid = 1000;
/// Linux cuts a thread's name to this many bytes.
constexpr std::size_t longest_kernel_name = 15;

}  // namespace

Thread& Machine::add_thread(std::int64_t tid, std::int64_t pid) {
  const auto id = static_cast<ThreadId>(output_.threads.size());
  return output_.threads.emplace_back(
      Thread{.id = id, .machine = id_, .source = output_.source, .tid = tid, .pid = pid});
}

Thread& Machine::find_thread(std::int64_t tid, std::int64_t pid) {
  Thread*& newest = by_tid_[tid];
  if (newest == nullptr) {
    newest = &add_thread(tid, pid);
  } else if (pid != 0 && newest->pid == 0) {
    newest->pid = pid;
    newest->introduced = false;
  } else if (pid != 0 && newest->pid != pid) {
    // The id was used again, or belongs to another namespace.
    by_pid_and_tid_[{newest->pid, tid}] = newest;
    Thread* known = by_pid_and_tid_[{pid, tid}];
    newest = known != nullptr ? known : &add_thread(tid, pid);
  }
  return *newest;
}

Thread& Machine::thread_by_handle(std::uint64_t handle) {
  Thread*& known = by_handle_[handle];
  if (known == nullptr) {
    processes_[handle_pid].name = name();
    known = &thread(handle_pid + ++handles_, handle_pid);
  }
  return *known;
}

void Machine::change_name(Thread& thread, std::string_view name) {
  const bool is_cut_short = name.size() == longest_kernel_name && thread.name.starts_with(name);
  if (!name.empty() && !is_cut_short) {
    thread.name = output_.names.keep(name);
    thread.introduced = false;
    thread.track_is_named = false;
    if (thread.tid == thread.pid) {
      name_track(thread.pid);
    }
  }
}

TrackId Machine::track_of(Thread& thread) {
  if (thread.track == no_track) [[unlikely]] {
    thread.track = output_.add_track({.kind = Track::Kind::thread,
                                      .source = output_.source,
                                      .machine = id_,
                                      .in_process = true,
                                      .pid = thread.pid != 0 ? thread.pid : thread.tid,
                                      .tid = thread.tid,
                                      .thread = thread.id});
    thread.introduced = false;
  }
  if (!thread.track_is_named) [[unlikely]] {
    thread.track_is_named = true;
    output_.tracks[thread.track].name = output_.names.intern(
        fmt::format("{} {}", thread.name.empty() ? "Thread" : thread.name, thread.tid));
  }
  if (!thread.introduced && output_.showing) [[unlikely]] {
    introduce(thread);
  }
  return thread.track;
}

void Machine::introduce(Thread& thread) {
  if (thread.introduced || !output_.showing) {
    return;
  }
  // A track cannot change its process, so what it was given stays.
  const std::int64_t pid = thread.track != no_track ? output_.tracks[thread.track].pid : thread.pid;
  thread.introduced = true;
  if (pid == 0 || !output_.wants.marks) {
    return;
  }
  Process& process = processes_[pid];
  const std::string_view name =
      name_of_process(pid, process.shown_name.empty() ? thread.name : process.shown_name);
  const bool changed = std::exchange(process.shown_name, name) != name;
  output_.activity.identities.push_back(
      {output_.now.time, id_, thread.tid, pid,
       thread.parent_pid != 0 ? thread.parent_pid : process.parent_pid, thread.name,
       changed ? name : std::string_view()});
}

void Machine::describe_process(std::int64_t pid, std::string_view name, std::int64_t parent_pid) {
  Process& process = processes_[pid];
  process.parent_pid = parent_pid != 0 ? parent_pid : process.parent_pid;
  if (!name.empty() && name != process.name) {
    process.name = output_.names.keep(name);
    name_track(pid);
  }
  if (output_.showing && output_.wants.marks && !process.name.empty() &&
      std::exchange(process.shown_name, process.name) != process.name) {
    output_.activity.identities.push_back(
        {output_.now.time, id_, std::nullopt, pid, process.parent_pid, {}, process.name});
  }
}

std::string_view Machine::name_of_process(std::int64_t pid, std::string_view otherwise) const {
  if (const auto process = processes_.find(pid);
      process != processes_.end() && !process->second.name.empty()) {
    return process->second.name;
  }
  const auto main = by_tid_.find(pid);
  return main != by_tid_.end() && !main->second->name.empty() ? main->second->name : otherwise;
}

std::string_view Machine::process_name(const Thread& thread) const {
  return thread.pid != 0 ? name_of_process(thread.pid, thread.name) : std::string_view();
}

TrackId Machine::process_track(std::int64_t pid) {
  Process& process = processes_[pid];
  if (process.track == no_track) {
    process.track = output_.add_track({.kind = Track::Kind::process,
                                       .source = output_.source,
                                       .machine = id_,
                                       .in_process = true,
                                       .pid = pid});
    name_track(pid);
  }
  return process.track;
}

void Machine::name_track(std::int64_t pid) {
  const auto process = processes_.find(pid);
  if (process != processes_.end() && process->second.track != no_track) {
    output_.tracks[process->second.track].name =
        output_.names.intern(fmt::format("{} {}", name_of_process(pid, "Process"), pid));
  }
}

Cpu* Machine::add_cpus_up_to(std::uint64_t number) {
  if (number >= most_cpus) {
    return nullptr;
  }
  while (cpus_.size() <= number) {
    cpus_.push_back({.number = static_cast<std::uint32_t>(cpus_.size())});
  }
  return &cpus_.back();
}

TrackId Machine::cpu_track(Cpu& cpu) {
  if (cpu.track == no_track) {
    cpu.track = output_.child(group_, fmt::format("CPU {}", cpu.number));
    output_.tracks[cpu.track].cpu = cpu.number;
  }
  return cpu.track;
}

TrackId Machine::interrupt_track(Cpu& cpu) {
  if (cpu.interrupts == no_track) {
    cpu.interrupts = output_.child(group_, fmt::format("CPU {} interrupts", cpu.number));
    output_.tracks[cpu.interrupts].cpu = cpu.number;
    output_.tracks[cpu.interrupts].is_interrupts = true;
  }
  return cpu.interrupts;
}

void Machine::switch_thread(Cpu& cpu, Thread* from, ThreadState state, Thread* to, bool wanted) {
  if (cpu.switch_source.value_or(output_.source) != output_.source && cpu.running == to) {
    return;  // Two tracers have recorded the same switch.
  }
  cpu.switch_source = output_.source;
  cpu.running = to;
  cpu.timer = 0;
  if (from != nullptr) {
    slices_.pause(from->track);
  }
  if (to != nullptr) {
    slices_.resume(to->track);
    to->is_newborn = false;
  }
  if (!wanted || !output_.showing) {
    cpu.switched_before_cut = wanted;
    return;
  }
  if (cpu.has_switched && cpu.shown != from && refer_to(cpu.shown).tid != refer_to(from).tid) {
    // A switch was lost. Perfetto takes a chain with a missing link for an error.
    add(cpu,
        {.state = ThreadState::unknown, .actor = refer_to(cpu.shown), .subject = refer_to(from)});
  }
  add(cpu, {.state = state, .actor = refer_to(from), .subject = refer_to(to)});
  cpu.shown = to;
  cpu.has_switched = true;
}

void Machine::wake(const Cpu& cpu, Thread* waker, Thread& thread, KernelAction::Kind kind,
                   std::uint64_t target_cpu) {
  const NameId handler = slices_.outermost_name(cpu.interrupts);
  add(cpu, {.kind = kind,
            .interrupt = handler != 0 ? handler : cpu.timer,
            .actor = refer_to(waker),
            .subject = refer_to(&thread),
            .value = target_cpu});
}

Thread& Machine::fork(const Cpu& cpu, Thread& parent, std::int64_t tid, std::int64_t pid,
                      std::string_view name, bool show) {
  if (const auto known = by_tid_.find(tid); known != by_tid_.end() && known->second->is_newborn) {
    return thread(tid, pid);  // Linux has two events for one birth.
  }
  const bool is_process = pid == tid || pid == 0;
  Thread& child = add_thread(tid, pid);
  child.parent_pid = is_process ? parent.pid : parent.parent_pid;
  child.is_newborn = true;
  by_tid_[tid] = recent_thread(tid) = &child;
  if (is_process) {
    processes_.erase(tid);
  }
  rename(child, name);
  if (show) {
    // Perfetto makes the thread from this action, and would make another from an introduction.
    add(cpu, {.kind = is_process ? KernelAction::Kind::new_process : KernelAction::Kind::new_thread,
              .actor = refer_to(&parent),
              .subject = {.id = child.id, .tid = tid, .name = child.name}});
  }
  return child;
}

void Machine::set_power(Cpu& cpu, KernelAction::Kind kind, std::uint64_t value) {
  const bool is_frequency = kind == KernelAction::Kind::frequency;
  (is_frequency ? cpu.frequency : cpu.idle_state) = value;
  if (!output_.showing) {
    return;
  }
  add(cpu, {.kind = kind, .value = value});
  if (output_.wants.counters) {
    const TrackId track =
        output_.child(cpu_track(cpu), is_frequency ? "cpufreq" : "cpuidle", Track::Kind::counter);
    output_.activity.counters.push_back(
        {output_.source, track, output_.now, static_cast<double>(value)});
  }
}

void Machine::cut_in() {
  for (const auto& process : processes_) {
    describe_process(process.first, {});
  }
  for (Cpu& cpu : cpus_) {
    // Before its first switch, a CPU's trace may not even have begun.
    if (cpu.switched_before_cut && cpu.running != nullptr) {
      output_.source = *cpu.switch_source;
      switch_thread(cpu, nullptr, ThreadState::runnable, cpu.running, true);
    }
    if (cpu.frequency) {
      set_power(cpu, KernelAction::Kind::frequency, *cpu.frequency);
    }
    if (cpu.idle_state) {
      set_power(cpu, KernelAction::Kind::idle_state, *cpu.idle_state);
    }
  }
}

void Machine::keep(Keeper& keeper) {
  keeper(reports_waking, numbers_cpus, by_tid_, by_pid_and_tid_, by_handle_, handles_, processes_,
         cpus_);
}

ThreadRef Machine::refer_to(Thread* thread) {
  constexpr std::int32_t default_priority = 120;
  if (thread == nullptr) {
    return {.priority = default_priority, .name = "swapper"};
  }
  introduce(*thread);
  return {thread->id, thread->priority, thread->tid, thread->name};
}

void Machine::add(const Cpu& cpu, KernelAction action) {
  action.machine = id_;
  action.cpu = cpu.number;
  action.time = output_.now.time;
  if (output_.wants.marks || output_.wants.kernel) {
    output_.activity.kernel.push_back(action);
  }
  if (output_.wants.schedule) {
    schedule_.take(action);
  }
}

}  // namespace tracebraid::meaning
