#include "meaning/state/machine.hpp"

#include <string>

namespace tracebraid::meaning {
namespace {

/// The process of threads that have no numbers. Perfetto gives pids 0 to 2 a meaning from Linux.
constexpr std::int64_t handle_pid = 1000;

}  // namespace

Thread& Machine::find_thread(std::int64_t tid, std::int64_t pid) {
  Thread*& newest = by_tid_[tid];
  if (newest == nullptr) {
    newest = &threads_.emplace_back(Thread{.tid = tid, .pid = pid});
  } else if (pid != 0 && newest->pid == 0) {
    newest->pid = pid;
    newest->introduced = false;
  } else if (pid != 0 && newest->pid != pid) {
    // The id was used again, or belongs to another namespace.
    by_pid_and_tid_[{newest->pid, tid}] = newest;
    Thread*& known = by_pid_and_tid_[{pid, tid}];
    newest = known != nullptr ? known : &threads_.emplace_back(Thread{.tid = tid, .pid = pid});
  }
  return *newest;
}

Thread& Machine::thread_by_handle(std::uint64_t handle) {
  Thread*& known = by_handle_[handle];
  if (known == nullptr) {
    known = &thread(handle_pid + static_cast<std::int64_t>(by_handle_.size()), handle_pid);
  }
  return *known;
}

void Machine::rename(Thread& thread, std::string_view name) {
  if (!name.empty() && name != thread.name) {
    thread.name = output_.names[output_.names.intern(name)];
    thread.introduced = false;
    thread.track_is_named = false;
  }
}

TrackId Machine::track_of(Thread& thread, std::uint32_t source) {
  if (thread.track == no_track) [[unlikely]] {
    thread.track = output_.add_track({.kind = Track::Kind::thread,
                                      .source = source,
                                      .in_thread = true,
                                      .host = host_,
                                      .pid = thread.pid != 0 ? thread.pid : thread.tid,
                                      .tid = thread.tid});
    thread.introduced = false;
  }
  if (!thread.track_is_named) [[unlikely]] {
    thread.track_is_named = true;
    output_.tracks[thread.track].name =
        output_.names.intern((thread.name.empty() ? "Thread" : std::string(thread.name)) + " " +
                             std::to_string(thread.tid));
  }
  if (!thread.introduced && output_.showing) [[unlikely]] {
    introduce(thread);
  }
  return thread.track;
}

void Machine::introduce(Thread& thread) {
  // A track cannot change its process, so what it was given stays.
  const std::int64_t pid = thread.track != no_track ? output_.tracks[thread.track].pid : thread.pid;
  if (thread.introduced || !output_.showing || pid == 0) {
    return;
  }
  thread.introduced = true;

  std::string_view process_name = thread.name;
  if (pid == handle_pid && !by_handle_.empty()) {
    process_name = name_;
  } else if (const auto main = by_tid_.find(pid);
             main != by_tid_.end() && !main->second->name.empty()) {
    process_name = main->second->name;
  } else if (process_names_.contains(pid)) {
    process_name = process_names_[pid];
  }
  const bool changed = std::exchange(process_names_[pid], process_name) != process_name;
  output_.activity.threads.push_back({output_.now, host_, thread.tid, pid, thread.parent_pid,
                                      thread.name, changed ? process_name : std::string_view()});
}

Cpu* Machine::cpu(std::uint64_t number) {
  if (number >= most_cpus) {
    return nullptr;
  }
  while (cpus_.size() <= number) {
    cpus_.push_back({.number = static_cast<std::uint32_t>(cpus_.size())});
  }
  return &cpus_[number];
}

TrackId Machine::interrupt_track(Cpu& cpu) {
  if (cpu.interrupts == no_track) {
    cpu.interrupts = output_.child(group_, "CPU " + std::to_string(cpu.number) + " interrupts");
  }
  return cpu.interrupts;
}

void Machine::switch_thread(Cpu& cpu, Thread* from, ThreadState state, Thread* to, bool wanted) {
  cpu.running = to;
  if (!wanted || !output_.showing) {
    cpu.switched_before_cut = wanted;
    return;
  }
  if (cpu.has_switched && cpu.shown != from && refer_to(cpu.shown).tid != refer_to(from).tid) {
    // A switch was lost. Perfetto takes a chain with a missing link for an error.
    add(cpu,
        {.state = ThreadState::sleeping, .actor = refer_to(cpu.shown), .subject = refer_to(from)});
  }
  add(cpu, {.state = state, .actor = refer_to(from), .subject = refer_to(to)});
  cpu.shown = to;
  cpu.has_switched = true;
}

void Machine::wake(const Cpu& cpu, Thread& thread, KernelAction::Kind kind,
                   std::uint64_t target_cpu) {
  add(cpu, {.kind = kind,
            .actor = refer_to(cpu.running),
            .subject = refer_to(&thread),
            .value = target_cpu});
}

Thread& Machine::fork(const Cpu& cpu, Thread& parent, std::int64_t tid, std::int64_t pid,
                      std::string_view name, bool show) {
  const bool is_process = pid == tid;
  Thread& child = threads_.emplace_back(
      Thread{.tid = tid, .pid = pid, .parent_pid = is_process ? parent.pid : parent.parent_pid});
  by_tid_[tid] = recent_thread(tid) = &child;
  rename(child, name);
  if (is_process) {
    process_names_.erase(pid);
  }
  if (show) {
    // Perfetto makes the thread from this action, and would make another from an introduction.
    add(cpu, {.kind = is_process ? KernelAction::Kind::new_process : KernelAction::Kind::new_thread,
              .actor = refer_to(&parent),
              .subject = {tid, child.name}});
  }
  return child;
}

void Machine::set_power(Cpu& cpu, KernelAction::Kind kind, std::uint64_t value) {
  (kind == KernelAction::Kind::frequency ? cpu.frequency : cpu.idle_state) = value;
  if (output_.showing) {
    add(cpu, {.kind = kind, .value = value});
  }
}

void Machine::cut_in(const SliceStacks& slices) {
  for (Thread& thread : threads_) {
    if (slices.depth(thread.track) != 0) {
      introduce(thread);
    }
  }
  for (Cpu& cpu : cpus_) {
    // Before its first switch, a CPU's trace may not even have begun.
    if (cpu.switched_before_cut && cpu.running != nullptr) {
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

ThreadRef Machine::refer_to(Thread* thread) {
  if (thread == nullptr) {
    return {0, "swapper", 120};
  }
  introduce(*thread);
  return {thread->tid, thread->name, thread->priority};
}

void Machine::add(const Cpu& cpu, KernelAction action) {
  action.host = host_;
  action.cpu = cpu.number;
  action.time = output_.now;
  output_.activity.kernel.push_back(action);
}

}  // namespace tracebraid::meaning
