#pragma once

#include <cstdint>
#include <deque>
#include <memory>

#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// The thread that Zephyr runs when no other is ready: "idle", or "idle 01" on several CPUs.
[[nodiscard]] bool is_zephyr_idle_thread(std::string_view name);

/// Zephyr does not say why a thread leaves its CPU, and many releases trace neither a sleep nor a
/// wake-up. But what comes later tells: the thread was not ready if the CPU idles before it runs
/// again, or if something wakes it. So this reads the switches of one source ahead of the model.
class Foresight {
public:
  /// Each of these events must be passed to `advance`, in order.
  static constexpr std::string_view events = "thread_switched_in thread_ready thread_sched_ready";

  Foresight(Model& model, std::uint32_t source) : model_(model), source_(source) {}

  void advance() { ++behind_; }
  [[nodiscard]] bool is_asleep(const Machine& machine, std::uint64_t handle);

private:
  struct Turn {
    const Machine* machine;
    std::uint64_t handle;
    bool is_wakeup;
    bool is_idle;
  };

  bool read_more();

  Model& model_;
  std::uint32_t source_;
  std::unique_ptr<OrderedEvents> later_;
  std::deque<Turn> turns_;
  std::uint64_t behind_ = 0;  // How many of the turns, read or not, the model has passed.
};

}  // namespace tracebraid::meaning
