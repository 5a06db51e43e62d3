#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "meaning/activity.hpp"
#include "model/source.hpp"

namespace tracebraid::meaning {

/// Reads the `prev_state` of one trace's switches, whose bits have had three meanings:
///
///     value   a task's own, to 4.13   a task's own, from 4.14   as reported, from 4.14
///        64   dead                    parked                    parked
///       128   (with 2: killable)      dead                      idle
///       256   waking                  (with 2: killable)        preempted
///      1026   idle                    idle
///
/// From Linux 4.14 the kernel reports one bit of a short list, but LTTng's modules went on with the
/// task's own state until about 2.11. Fixes were carried back, so the values have the last word.
class TaskStates {
public:
  explicit TaskStates(const Trace* trace = nullptr);

  /// Takes a switch as evidence of the encoding.
  void learn(Time time, std::int64_t previous_tid, std::uint64_t bits, std::int64_t next_tid);
  [[nodiscard]] ThreadState state(std::uint64_t bits) const;

  static auto members(auto& self) {
    return std::tie(self.parks_low_, self.parks_high_, self.is_reported_, self.idle_or_dead_,
                    self.left_at_);
  }

private:
  bool parks_low_ = false;  // The kernel is 4.14 or later.
  bool parks_high_ = false;
  bool is_reported_ = true;
  std::optional<std::int64_t> idle_or_dead_;  // The last thread that left in that state,
  Time left_at_ = no_time;                    // and when: a look ahead shows switches twice.
};

/// "tracer_major" and "tracer_minor" of a trace by LTTng's modules.
[[nodiscard]] std::optional<std::pair<int, int>> lttng_modules_version(const Trace* trace);

}  // namespace tracebraid::meaning
