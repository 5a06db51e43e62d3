#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <optional>
#include <tuple>

#include "hardware/flow/tape_reader.hpp"
#include "hardware/time/anchors.hpp"

// Gives each step a time. Between two timestamps, time is taken to pass evenly with the cycles that
// the unit counts, or else with the instructions. Where work went uncounted, as while tracing was
// off, the rest runs at the pace of the last whole interval and the gap gets the time left over.
//
// These are guesses, and only the two timestamps are sure, so the error reaches to the farther one:
// with timestamps 1000 and 1100 around 400 instructions, the 100th is at 1025 with an error of 76.
// Before the first timestamp and after the last there is no bound.

namespace tracebraid::coresight {

/// How a unit's steps get their readings.
struct Timing {
  Survey survey;
  // Without timestamps, readings count cycles, or else instructions.
  ClockIndex work_clock = no_clock;
  std::uint64_t work_start = 0;
  std::uint64_t most_work = 0;
  bool work_is_time = false;  ///< They count cycles of a known rate.
  /// Set if the readings are on the clock of the unit's host, by conversion or by its shares.
  ClockIndex host_clock = no_clock;
};

struct Moment {
  ClockIndex clock = no_clock;
  Reading reading{};
  std::int64_t error = no_bound;
};

/// Ticks for a unit of work, with 64 bits after the point.
using Pace = Uint128;

[[nodiscard]] constexpr std::uint64_t ticks_for(std::uint64_t work, Pace pace) {
  return static_cast<std::uint64_t>(pace * work >> 64U);
}

/// The stretch between two anchors.
struct Interval {
  ClockIndex clock = no_clock;
  bool by_cycles = false;
  bool reaches_ends = false;  ///< The error does; otherwise it is `fixed_error`.
  std::int64_t fixed_error = no_bound;
  std::uint64_t start = 0;
  std::uint64_t length = 0;
  Pace pace = 0;
  std::uint64_t done_before_tape = 0;  ///< Wraps below zero if the interval began on this tape.
  std::uint64_t idle = 0;              ///< Ticks that have gone to gaps so far.
  std::uint64_t resolution = 1;        ///< Of the timestamps, in ticks.

  [[nodiscard]] Moment at(const Work& work) const {
    const std::uint64_t done = (by_cycles ? work.cycles : work.instructions) + done_before_tape;
    const std::uint64_t elapsed = std::min(ticks_for(done, pace) + idle, length);
    const auto error = static_cast<std::int64_t>(std::max(elapsed, length - elapsed) + resolution);
    return {clock, Reading{start + elapsed}, reaches_ends ? error : fixed_error};
  }
};

class TimedTapes {
public:
  TimedTapes(const Unit& unit, const Timing& timing, Flow::Record record, ReadAhead read_ahead);

  /// The next tape, valid until the next call, or null. `pass` its steps in order.
  [[nodiscard]] const Tape* next();

  /// For the current tape, after the steps that were passed.
  [[nodiscard]] const Interval& interval() const { return interval_; }
  [[nodiscard]] Moment at(Work work) const { return interval_.at(work); }

  /// For a timestamp, returns whether it is trusted.
  bool pass(const Step& step);
  /// The time of the last trusted timestamp.
  [[nodiscard]] Moment last_timestamp() const {
    return {interval_.clock, Reading{interval_.start}, 0};
  }
  [[nodiscard]] Work work_before_tape() const { return before_tape_; }
  /// The place of the interval's span among those of the unit.
  [[nodiscard]] std::uint32_t epoch() const { return epoch_; }

  void find_entries(std::uint64_t from, std::uint64_t spacing) {
    reader_.find_entries(from, spacing);
  }
  /// Its state at the start of a tape with an entry. Once that is unpacked, `enter` goes on there.
  static auto members(auto& self) {
    return std::tie(self.interval_, self.idle_per_break_, self.start_work_, self.goal_,
                    self.steady_pace_, self.timestamps_, self.epoch_, self.before_tape_,
                    self.anchors_before_tape_, self.work_tells_time_, self.has_begun_);
  }
  void enter(const PieceStart& entry);

private:
  /// Decodes ahead for anchors that are too far to hold all steps until.
  struct Scout {
    static constexpr Flow::Record record = Flow::Record::calls;

    Scout(const Unit& unit, const Survey& survey) : reader(unit, record), anchors(survey) {}

    TapeReader reader;
    AnchorFinder anchors;
    Tape tape;
  };

  bool hold_tape();
  [[nodiscard]] Anchor find_anchor();
  void begin_interval(const Anchor& from, bool is_timestamp);
  void count_from_anchor();
  void pass_without_timestamps(const Step& step);
  void pass_progress(const Step& step);

  Interval interval_;
  std::uint64_t idle_per_break_ = 0;
  Work start_work_{};
  Anchor goal_;

  std::array<std::optional<Pace>, 2> steady_pace_;  ///< By `Interval::by_cycles`.
  std::uint64_t timestamps_ = 0;
  std::uint32_t epoch_ = 0;

  const Share* share_ = nullptr;
  std::uint64_t bytes_of_share_ = 0;  ///< That are passed.

  const Unit& unit_;
  const Survey& survey_;
  TapeReader reader_;
  AnchorFinder anchors_;
  Flow::Record record_;
  std::optional<Scout> scout_;
  std::optional<std::pair<PieceStart, AnchorFinder::Progress>> scout_start_;
  Tape tape_;
  Work before_tape_{};
  std::deque<Tape> held_;
  std::deque<AnchorFinder::Progress> anchors_before_held_;
  AnchorFinder::Progress anchors_before_tape_;
  std::vector<Tape> spare_;
  std::size_t held_bytes_ = 0;
  /// There are no timestamps, but shares with times, or cycles of a known rate of which none is
  /// lost.
  bool work_tells_time_;
  bool has_begun_ = false;
  bool has_ended_ = false;
};

}  // namespace tracebraid::coresight
