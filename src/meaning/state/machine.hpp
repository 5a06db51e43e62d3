#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "meaning/state/output.hpp"
#include "meaning/state/schedule.hpp"
#include "meaning/state/slice_stacks.hpp"

namespace tracebraid::meaning {

struct Cpu {
  std::uint32_t number = 0;
  Thread* running = nullptr;  ///< Null while it is idle or not known.
  Thread* shown = nullptr;    ///< What runs according to the activity.
  bool has_switched = false;  ///< In the activity.
  bool switched_before_cut = false;
  std::optional<std::uint32_t> switch_source;  ///< Which source told of its last switch.
  TrackId track = no_track;
  TrackId interrupts = no_track;
  NameId timer = 0;  ///< The timer that expires, in an interrupt that may have no slice.
  std::optional<std::uint64_t> frequency;
  std::optional<std::uint64_t> idle_state;
};

/// The processes, threads and CPUs of one machine. They stay where they are.
class Machine {
public:
  /// Perfetto's limit.
  static constexpr std::uint32_t most_cpus = 1024;

  Machine(Output& output, SliceStacks& slices, Schedule& schedule, std::uint32_t id, TrackId group)
      : output_(output), slices_(slices), schedule_(schedule), id_(id), group_(group) {}

  [[nodiscard]] std::uint32_t id() const { return id_; }
  [[nodiscard]] std::string_view name() const { return output_.names[output_.tracks[group_].name]; }
  /// Holds its tracks that are no process's.
  [[nodiscard]] TrackId group() const { return group_; }

  /// The newest thread with this id, in process `pid` unless that is 0.
  Thread& thread(std::int64_t tid, std::int64_t pid = 0) {
    Thread*& recent = recent_thread(tid);
    if (recent == nullptr || recent->tid != tid || (pid != 0 && recent->pid != pid)) [[unlikely]] {
      recent = &find_thread(tid, pid);
    }
    return *recent;
  }
  /// For systems that know a thread by an address or a name. All such threads form one process.
  Thread& thread_by_handle(std::uint64_t handle);
  /// The handle's next use is another thread.
  void forget_handle(std::uint64_t handle) { by_handle_.erase(handle); }
  void rename(Thread& thread, std::string_view name) {
    if (name != thread.name) [[unlikely]] {
      change_name(thread, name);
    }
  }
  TrackId track_of(Thread& thread);
  /// Tells the activity of the thread, unless it knows.
  void introduce(Thread& thread);

  /// An empty name or a parent of 0 leaves what is known.
  void describe_process(std::int64_t pid, std::string_view name, std::int64_t parent_pid = 0);
  /// What was stated, or else the name of its main thread, or else of the thread itself.
  [[nodiscard]] std::string_view process_name(const Thread& thread) const;
  TrackId process_track(std::int64_t pid);

  /// Null beyond the limit.
  Cpu* cpu(std::uint64_t number) {
    return number < cpus_.size() ? &cpus_[number] : add_cpus_up_to(number);
  }
  TrackId cpu_track(Cpu& cpu);
  TrackId interrupt_track(Cpu& cpu);

  /// A null thread is the idle task. A switch that is not `wanted` changes only the state.
  void switch_thread(Cpu& cpu, Thread* from, ThreadState state, Thread* to, bool wanted);
  /// `waker` is what runs on `cpu`.
  void wake(const Cpu& cpu, Thread* waker, Thread& thread, KernelAction::Kind kind,
            std::uint64_t target_cpu);
  /// `pid` is 0 if the trace does not say whether the child is a process.
  Thread& fork(const Cpu& cpu, Thread& parent, std::int64_t tid, std::int64_t pid,
               std::string_view name, bool show);
  void set_power(Cpu& cpu, KernelAction::Kind kind, std::uint64_t value);

  /// The window opens: says what runs on each CPU and how fast, and whose slices are open.
  void cut_in();

  void keep(Keeper& keeper);

  bool reports_waking = false;  ///< Its kernel tells when a wake-up starts, and not only ends.
  bool numbers_cpus = false;    ///< If not, an event that names no CPU is on the only one.

private:
  struct Process {
    std::string_view name;        // As stated.
    std::string_view shown_name;  // As in the activity.
    std::int64_t parent_pid = 0;
    TrackId track = no_track;
  };

  Thread*& recent_thread(std::int64_t tid) { return recent_[static_cast<std::uint8_t>(tid)]; }
  Thread& find_thread(std::int64_t tid, std::int64_t pid);
  Thread& add_thread(std::int64_t tid, std::int64_t pid);
  void change_name(Thread& thread, std::string_view name);
  [[nodiscard]] std::string_view name_of_process(std::int64_t pid,
                                                 std::string_view otherwise) const;
  void name_track(std::int64_t pid);
  Cpu* add_cpus_up_to(std::uint64_t number);
  ThreadRef refer_to(Thread* thread);
  void add(const Cpu& cpu, KernelAction action);

  Output& output_;
  SliceStacks& slices_;
  Schedule& schedule_;
  std::uint32_t id_;
  TrackId group_;
  std::unordered_map<std::int64_t, Thread*> by_tid_;
  std::array<Thread*, 256> recent_{};  // A cache of `by_tid_`.
  std::map<std::pair<std::int64_t, std::int64_t>, Thread*> by_pid_and_tid_;  // Where tids clash.
  std::unordered_map<std::uint64_t, Thread*> by_handle_;
  std::int64_t handles_ = 0;
  std::map<std::int64_t, Process> processes_;
  std::deque<Cpu> cpus_;
};

}  // namespace tracebraid::meaning
