#pragma once

#include <optional>
#include <span>
#include <vector>

#include "analysis/explain/walk/reach.hpp"
#include "tracebraid/explanation.hpp"

// The walk goes back in time from an episode's end, and asks at each moment what its lane was
// doing. Where a thread slept, it moves to whatever ended the sleep: a thread, or the sender of a
// message.
//
//     client   ---run---send.................................ready--run--recv--
//                         \ message                  message /
//     server   .............ready--run--........ready--run--send
//                                      | lock   |
//     holder   ..........  run  .......---run---wake
//
// The holder is to blame only while the server waits for it, so the walk notes where to turn back.
// It does not turn back to a thread that the episode had not yet reached: that one was still busy
// with other work, and the episode was wherever the walk is. Nor does it turn back to one that only
// waited for work, as long as the walk is on a lane that the episode has reached.

namespace tracebraid::analysis {

/// An event on a lane.
struct Point {
  Stamp stamp;
  LaneId lane = no_lane;
};

/// What an episode waited for, in the numbers of one pass.
struct Wait {
  StepState state = StepState::unknown;
  std::uint32_t source = 0;
  LaneId lane = no_lane;
  /// By state: the lane that had the CPU, the name of the handler, or the source that sent.
  std::uint32_t by = 0;
  meaning::NameId slice = 0;
  LaneId waiter = no_lane;

  bool operator==(const Wait&) const = default;
};

struct WalkedStep {
  Wait wait;
  std::int64_t duration = 0;
  std::int64_t error = no_bound;
  std::int64_t latency_error = no_bound;  ///< Of a message.
};

class Walk {
public:
  Walk(const History& history, const meaning::Names& names)
      : history_(history), names_(names), reach_(history) {}

  /// The steps from `begin` to `end`, which last until the next call. The history reaches to `end`.
  [[nodiscard]] std::span<const WalkedStep> between(const Point& begin, const Point& end);

private:
  /// A time at which the walk may move to another lane.
  struct Turn {
    enum class Kind : std::uint8_t {
      waiter,    // It began to wait for the thread that woke it.
      receiver,  // It began to wait for a message, or for other work.
      sender,    // It sent a message to a lane that was busy.
    };

    Kind kind;
    Placement at;
    LaneId lane;
    const Arrival* expected = nullptr;  // What `expected_` was.
  };
  /// Where the flight of a message ended on a lane that has no scheduling events.
  struct Landing {
    const Arrival* message;
    Placement at;
  };

  [[nodiscard]] const Lane& lane() const { return history_.lanes[lane_]; }
  [[nodiscard]] Wait here(StepState state, std::uint32_t by = 0, meaning::NameId slice = 0) const;

  void step();
  void step_in_handler();
  void step_running(const Status& status, Placement since);
  void step_ready(const Status& status, Placement since);
  void step_asleep(const Status& status, Placement since);
  void step_unscheduled();

  /// Who has the core of a context whose state is `top`, if it was displaced and the trace tells.
  LaneId tenant_of_core(Top top, Placement& since) const;
  /// The thread's innermost slice. `since` moves up to where that began.
  meaning::NameId slice_here(Placement& since) const;
  void note_messages(Time since);
  [[nodiscard]] bool is_idle(meaning::NameId slice_of_sleep) const;
  [[nodiscard]] bool can_bring_message(const Status& sleep, meaning::NameId interrupt);
  [[nodiscard]] const Arrival* arrival_to_follow(const Top& top);
  [[nodiscard]] Placement end_of_flight(const Arrival& message) const;

  void fly(const Arrival& message, LaneId receiver, Placement waiting_since);
  void plan(const Turn& turn);
  void plan_turn_to_sender(const Arrival& message);
  [[nodiscard]] bool is_worth_taking(const Turn& turn, const Wait& wait, LaneId present);
  /// Goes back to `since` in `wait`, for which `present` is at work. False if it turned off before.
  bool spend(Placement since, const Wait& wait, LaneId present,
             std::int64_t latency_error = no_bound);
  bool spend(Placement since, const Wait& wait) { return spend(since, wait, lane_); }
  void add_step(Placement since, const Wait& wait, std::int64_t latency_error);

  const History& history_;
  const meaning::Names& names_;
  Reach reach_;
  std::vector<std::optional<bool>> brings_messages_;  // By the name of a handler.

  LaneId origin_ = no_lane;
  Placement floor_;  // Where the walk stops.
  Placement now_;
  LaneId lane_ = no_lane;
  std::vector<Turn> turns_;  // The outermost first.
  /// The message that a thread took next, and so perhaps what it slept for.
  const Arrival* expected_ = nullptr;
  LaneId expected_on_ = no_lane;
  std::optional<Landing> landing_;
  std::vector<WalkedStep> steps_;
};

}  // namespace tracebraid::analysis
