#pragma once

#include <optional>
#include <vector>

#include "meaning/state/output.hpp"

namespace tracebraid::meaning {

/// Adds the actions of kernels up to stays on CPUs and states of threads.
class Schedule {
public:
  explicit Schedule(Output& output) : output_(output) {}

  void take(const KernelAction& action);
  /// The events are over: what goes on comes out with no end.
  void finish();

  /// The state that a thread is in. Null before its first switch or wake-up.
  [[nodiscard]] const StateInterval* state_of(ThreadId thread) const {
    return thread < states_.size() && states_[thread] ? &*states_[thread] : nullptr;
  }

private:
  void switch_to_subject(const KernelAction& action);
  void wake(const KernelAction& action);
  StateInterval& enter(ThreadId thread, ThreadState state, std::int64_t error);

  Output& output_;
  std::vector<std::vector<std::optional<Stay>>> stays_;  // By machine and CPU.
  std::vector<std::optional<StateInterval>> states_;     // By thread.
};

}  // namespace tracebraid::meaning
