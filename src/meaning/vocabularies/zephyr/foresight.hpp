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
  static constexpr std::string_view events = "thread_switched_in thread_ready thread_sched_ready";

  /// The last of those events so far: its time, and how many there were at that time.
  struct Place {
    Time time = no_time;
    std::uint64_t count = 0;

    void advance(Time now) { *this = {now, now == time ? count + 1 : 1}; }
    auto operator<=>(const Place&) const = default;
  };

  Foresight(Model& model, std::uint32_t source) : model_(model), source_(source) {}

  /// `now` never goes back.
  [[nodiscard]] bool is_asleep(Place now, const Machine& machine, std::uint64_t handle);

private:
  struct Turn {
    Place place;
    const Machine* machine;
    std::uint64_t handle;
    bool is_wakeup;
    bool is_idle;
  };

  void start_at(Time time);
  bool read_more();

  Model& model_;
  std::uint32_t source_;
  std::unique_ptr<OrderedEvents> later_;
  std::deque<Turn> turns_;
  Place last_read_;
};

}  // namespace tracebraid::meaning
