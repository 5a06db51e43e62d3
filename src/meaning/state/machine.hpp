#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "meaning/state/output.hpp"
#include "meaning/state/slice_stacks.hpp"

namespace tracebraid::meaning {

struct Thread {
  std::int64_t tid = 0;
  std::int64_t pid = 0;  ///< 0 while it is not known.
  std::int64_t parent_pid = 0;
  std::int32_t priority = 0;
  std::string_view name;
  TrackId track = no_track;
  bool introduced = false;  ///< The output has its present name and process.
  bool track_is_named = false;
  /// For kernels that tell of it before the switch.
  ThreadState next_state = ThreadState::runnable;
};

struct Cpu {
  std::uint32_t number = 0;
  Thread* running = nullptr;  ///< Null while it is idle or not known.
  Thread* shown = nullptr;    ///< What runs according to the output.
  bool has_switched = false;  ///< In the output.
  bool switched_before_cut = false;
  TrackId interrupts = no_track;
  std::optional<std::uint64_t> frequency;
  std::optional<std::uint64_t> idle_state;
};

/// The threads and CPUs of one host. Threads stay where they are.
class Machine {
public:
  /// Perfetto's limit.
  static constexpr std::uint32_t most_cpus = 1024;

  Machine(Output& output, std::uint32_t host, std::string_view name, TrackId group)
      : output_(output), host_(host), name_(name), group_(group) {}

  [[nodiscard]] std::uint32_t host() const { return host_; }
  /// Holds its tracks that are no thread's.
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
  void rename(Thread& thread, std::string_view name);
  TrackId track_of(Thread& thread, std::uint32_t source);
  /// Tells the output of the thread, unless it knows.
  void introduce(Thread& thread);

  /// Null beyond the limit.
  Cpu* cpu(std::uint64_t number);
  TrackId interrupt_track(Cpu& cpu);

  /// A null thread is the idle task. A switch that is not `wanted` changes only the state.
  void switch_thread(Cpu& cpu, Thread* from, ThreadState state, Thread* to, bool wanted);
  void wake(const Cpu& cpu, Thread& thread, KernelAction::Kind kind, std::uint64_t target_cpu);
  Thread& fork(const Cpu& cpu, Thread& parent, std::int64_t tid, std::int64_t pid,
               std::string_view name, bool show);
  void set_power(Cpu& cpu, KernelAction::Kind kind, std::uint64_t value);

  /// The window opens: says what runs on each CPU and how fast, and whose slices are open.
  void cut_in(const SliceStacks& slices);

  bool reports_waking = false;  ///< Its kernel tells when a wake-up starts, and not only ends.

private:
  Thread*& recent_thread(std::int64_t tid) { return recent_[static_cast<std::uint8_t>(tid)]; }
  Thread& find_thread(std::int64_t tid, std::int64_t pid);
  ThreadRef refer_to(Thread* thread);
  void add(const Cpu& cpu, KernelAction action);

  Output& output_;
  std::uint32_t host_;
  std::string_view name_;
  TrackId group_;
  std::deque<Thread> threads_;
  std::unordered_map<std::int64_t, Thread*> by_tid_;
  std::array<Thread*, 256> recent_{};  // A cache of `by_tid_`.
  std::map<std::pair<std::int64_t, std::int64_t>, Thread*> by_pid_and_tid_;  // Where tids clash.
  std::unordered_map<std::uint64_t, Thread*> by_handle_;
  std::unordered_map<std::int64_t, std::string_view> process_names_;  // As in the output.
  std::deque<Cpu> cpus_;
};

}  // namespace tracebraid::meaning
