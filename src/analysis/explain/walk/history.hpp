#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <span>
#include <vector>

#include "meaning/tracks.hpp"

// The recent past of every thread and CPU, which is all that a walk looks at. Each list is in order
// of time, and an entry holds from its time to that of the next.

namespace tracebraid::analysis {

/// A place in `History::lanes`.
using LaneId = std::uint32_t;
inline constexpr LaneId no_lane = std::numeric_limits<LaneId>::max();

/// What the scheduler did with a thread.
struct Status : Placement {
  enum class Kind : std::uint8_t { unknown, running, ready, asleep, blocked };

  Kind kind = Kind::unknown;
  bool is_woken = false;          ///< It began with a wake-up.
  LaneId cpu = no_lane;           ///< Where it ran, or which it waited for.
  LaneId waker = no_lane;         ///< A thread, or the CPU of `interrupt`.
  meaning::NameId interrupt = 0;  ///< The handler that woke it.
};

/// The innermost slice.
struct Top : Placement {
  meaning::NameId slice = 0;
  meaning::NameId handler = 0;    ///< On a CPU: the outermost slice.
  LaneId displaced_by = no_lane;  ///< In a hardware trace: the context that had the core meanwhile.
  bool is_wait = false;
  bool is_paused = false;  ///< Its code is switched out, or not traced.
};

/// The thread that had a CPU. `no_lane` while it was idle.
struct Tenant : Placement {
  LaneId thread = no_lane;
};

/// The far end of a message or of another flow.
struct Arrival : Placement {
  Placement sent;  ///< Never later than the arrival.
  std::int64_t latency_error = no_bound;
  LaneId sender = no_lane;
  std::uint32_t from_source = 0;
  std::uint32_t to_source = 0;
  meaning::NameId within = 0;  ///< The slice that the receiver was in until then.
};

struct Sending {
  Time time = no_time;
};

/// From here on, scheduling events are missing, or are there again.
struct Loss {
  Time time = no_time;
  bool is_lost = false;
};

/// One lane set another going, by a wake-up or a message.
struct Link {
  Time time = no_time;
  Time sent = no_time;
  LaneId from = no_lane;
  LaneId to = no_lane;
};

/// Where code runs, one thing at a time: a thread, the interrupt handlers of a CPU, or a track that
/// belongs to neither, such as the stream of a device that knows no threads.
struct Lane {
  std::uint32_t source = 0;
  std::uint32_t machine = 0;
  meaning::ThreadId thread = meaning::no_thread;
  meaning::TrackId track = meaning::no_track;
  bool is_cpu = false;
  bool tells_waits = false;  ///< Its slices say when it waits.

  std::vector<Status> statuses;
  std::vector<Top> tops;
  std::vector<Top> functions;  ///< Of a thread, from a hardware trace of another source.
  std::vector<Tenant> tenants;
  std::vector<Arrival> arrivals;
  std::vector<Sending> sendings;
  std::vector<Loss> losses;  ///< Of a CPU.
};

/// The entries up to and including `time`.
template <typename Entry>
[[nodiscard]] std::span<const Entry> up_to(const std::vector<Entry>& list, Time time) {
  if (list.empty() || list.back().time <= time) {
    return list;
  }
  return {list.begin(), std::partition_point(list.begin(), list.end(), [time](const Entry& entry) {
            return entry.time <= time;
          })};
}

/// The entry that holds just before `time`. Null if the list begins later.
template <typename Entry>
[[nodiscard]] const Entry* before(const std::vector<Entry>& list, Time time) {
  const std::span<const Entry> earlier = up_to(list, time - 1);
  return earlier.empty() ? nullptr : &earlier.back();
}

class History {
public:
  /// Beyond this many entries, some 100 MiB, the older half goes though an episode may need it.
  static constexpr std::size_t most_entries = std::size_t{1} << 21U;

  /// Keeps the order of time. Nearly all entries come in that order.
  template <typename Entry>
  void add(std::vector<Entry>& list, const Entry& entry) {
    if (list.empty() || list.back().time <= entry.time) [[likely]] {
      list.push_back(entry);
    } else {
      list.insert(list.begin() + std::ssize(up_to(list, entry.time)), entry);
    }
    ++entries_;
  }

  [[nodiscard]] bool is_due_for_trimming() const { return entries_ >= next_check_; }
  /// Forgets what lies before `needed`, and more if that leaves too much.
  void trim(Time needed, Time now);
  /// What lies before this is forgotten.
  [[nodiscard]] Time horizon() const { return horizon_; }

  /// The last message that the handler which runs on `cpu` at `time` has taken, if any.
  [[nodiscard]] const Arrival* arrival_in_handler(LaneId cpu, Time time) const;
  /// When that handler began.
  [[nodiscard]] Time handler_begin(LaneId cpu, Time time) const;

  std::deque<Lane> lanes;
  std::vector<Link> links;
  std::vector<std::vector<Loss>> machine_losses;  ///< By machine: on any of its CPUs.

private:
  /// Few enough to stay in the processor's cache, and enough to pay for a sweep.
  static constexpr std::size_t entries_between_checks = 4096;

  struct Check {
    Time time;
    std::uint64_t added;  // How many entries had been added by then.
  };

  void forget_before(Time time);

  std::size_t entries_ = 0;
  std::size_t kept_ = 0;  // By the last sweep.
  std::size_t next_check_ = entries_between_checks;
  std::uint64_t forgotten_ = 0;
  std::deque<Check> checks_;
  Time horizon_ = no_time;
};

}  // namespace tracebraid::analysis
