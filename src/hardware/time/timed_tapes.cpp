#include "hardware/time/timed_tapes.hpp"

#include <limits>
#include <utility>

namespace tracebraid::coresight {
namespace {

constexpr std::size_t most_held_bytes = std::size_t{4} << 20U;
constexpr std::size_t most_spare_tapes = 2;

std::size_t footprint(const Tape& tape) {
  return sizeof tape + tape.steps.size() * sizeof(Step) + tape.events.size_in_bytes();
}

}  // namespace

TimedTapes::TimedTapes(const Unit& unit, const Timing& timing, Flow::Record record,
                       ReadAhead read_ahead)
    : unit_(unit),
      survey_(timing.survey),
      reader_(unit, record, read_ahead),
      anchors_(survey_),
      record_(record),
      work_tells_time_(timing.work_is_time) {
  if (unit.is_timed_by_shares) {
    interval_.clock = timing.host_clock;
    interval_.start = unit.shares.front().first_time();
  } else if (survey_.epochs.empty()) {
    interval_.clock = timing.work_clock;
    interval_.by_cycles = survey_.cycles != 0;
    const bool is_exact = unit.traits.cycle_counts == CycleCounts::every_waypoint;
    interval_.fixed_error = work_tells_time_ && is_exact ? 0 : no_bound;
    interval_.length = timing.most_work;
    interval_.pace = Pace{1} << 64U;
    interval_.start = timing.work_start;
  } else if (unit.hosting && unit.hosting->conversion) {
    interval_.resolution = unit.hosting->conversion->tick();
  }
}

const Tape* TimedTapes::next() {
  before_tape_ = before_tape_ + std::exchange(tape_.work, {});
  count_from_anchor();
  if (survey_.epochs.empty()) {
    return reader_.read(tape_) ? &tape_ : nullptr;
  }
  if (!std::exchange(has_begun_, true)) {
    begin_interval({.reading = survey_.epochs.front().first - survey_.lead}, false);
  }
  if (held_.empty() && !hold_tape()) {
    return nullptr;
  }
  held_bytes_ -= footprint(held_.front());
  std::swap(tape_, held_.front());
  if (spare_.size() < most_spare_tapes) {
    spare_.push_back(std::move(held_.front()));
  }
  held_.pop_front();
  anchors_before_tape_ = anchors_before_held_.front();
  anchors_before_held_.pop_front();
  // Drops the anchors that the scout has already given.
  static_cast<void>(anchors_.from(timestamps_));
  return &tape_;
}

void TimedTapes::enter(const PieceStart& entry) {
  reader_.enter(entry);
  anchors_.go_on_from(anchors_before_tape_);
  if (record_ == Scout::record) {  // The entry was tested for no other.
    scout_start_.emplace(entry, anchors_before_tape_);
  }
}

bool TimedTapes::hold_tape() {
  Tape tape;
  if (!spare_.empty()) {
    tape = std::move(spare_.back());
    spare_.pop_back();
  }
  if (!reader_.read(tape)) {
    if (!std::exchange(has_ended_, true)) {
      anchors_.finish();
    }
    return false;
  }
  anchors_before_held_.push_back(anchors_.progress());
  anchors_.scan(tape);
  held_bytes_ += footprint(tape);
  held_.push_back(std::move(tape));
  return true;
}

Anchor TimedTapes::find_anchor() {
  while (anchors_.from(timestamps_) == nullptr && held_bytes_ < most_held_bytes && hold_tape()) {
  }
  if (const Anchor* anchor = anchors_.from(timestamps_)) {
    return *anchor;
  }
  if (!scout_) {
    scout_.emplace(unit_, survey_);
    if (scout_start_) {
      scout_->reader.enter(scout_start_->first);
      scout_->anchors.go_on_from(scout_start_->second);
    }
  }
  while (scout_->anchors.from(timestamps_) == nullptr) {
    if (scout_->reader.read(scout_->tape)) {
      scout_->anchors.scan(scout_->tape);
    } else {
      scout_->anchors.finish();
    }
  }
  return *scout_->anchors.from(timestamps_);
}

void TimedTapes::begin_interval(const Anchor& from, bool is_timestamp) {
  goal_ = find_anchor();
  const bool is_one_epoch = goal_.epoch == from.epoch && goal_.reading >= from.reading;
  epoch_ = from.epoch;
  interval_.clock = survey_.epochs[from.epoch].clock;
  interval_.start = unit_.reading_of(from.reading);
  start_work_ = from.work;
  interval_.length = is_one_epoch ? unit_.reading_of(goal_.reading) - interval_.start : 0;
  const bool is_bounded = is_timestamp && is_one_epoch && goal_.number != Anchor::end &&
                          interval_.length < std::numeric_limits<std::int64_t>::max();
  interval_.reaches_ends = is_bounded;

  interval_.by_cycles = goal_.work.cycles != from.work.cycles;
  const std::uint64_t work = interval_.by_cycles ? goal_.work.cycles - from.work.cycles
                                                 : goal_.work.instructions - from.work.instructions;
  const std::uint64_t breaks = interval_.by_cycles ? goal_.cycle_breaks : goal_.instruction_breaks;
  // Rounded up, so that the last of the work is at the goal.
  interval_.pace = work == 0 ? 0 : ((Pace{interval_.length} << 64U) + work - 1) / work;

  // A pace holds only as long as the core's clock stays the same.
  if (goal_.clock_changed) {
    steady_pace_[0] = steady_pace_[1] = std::nullopt;
  }
  std::optional<Pace>& steady = steady_pace_[interval_.by_cycles ? 1 : 0];
  interval_.idle = idle_per_break_ = 0;
  if (breaks != 0) {
    interval_.pace = std::min(interval_.pace, steady.value_or(interval_.pace));
    const std::uint64_t busy = ticks_for(work, interval_.pace);
    idle_per_break_ = (interval_.length - std::min(busy, interval_.length)) / breaks;
  } else if (is_bounded && work != 0 && !goal_.clock_changed) {
    steady = interval_.pace;
  }
  count_from_anchor();
}

void TimedTapes::count_from_anchor() {
  interval_.done_before_tape = interval_.by_cycles
                                   ? before_tape_.cycles - start_work_.cycles
                                   : before_tape_.instructions - start_work_.instructions;
}

void TimedTapes::pass_without_timestamps(const Step& step) {
  if (is_break(step, true)) {
    work_tells_time_ = false;
    interval_.fixed_error = no_bound;
  } else if (step.kind == Step::Kind::report) {
    interval_.idle += interval_.by_cycles ? 0 : 1;  // With nothing else to count, count packets.
    interval_.fixed_error =
        work_tells_time_ && step.flag ? static_cast<std::int64_t>(step.address) : no_bound;
  }
}

/// Only the ends of a share have a time. Its bytes are spread evenly between them, and so are the
/// instructions of each few bytes, which needs no look ahead.
void TimedTapes::pass_progress(const Step& step) {
  if (std::exchange(share_, tape_.share) != tape_.share) {
    bytes_of_share_ = 0;
    interval_.start = share_->first_time();
    interval_.length = share_->end - interval_.start;
    interval_.reaches_ends = work_tells_time_ && share_->start && interval_.length < end_of_time;
  }
  const auto elapsed = [&] {
    return static_cast<std::uint64_t>(Uint128{interval_.length} *
                                      std::min(bytes_of_share_, share_->bytes) / share_->bytes);
  };
  interval_.idle = elapsed();
  bytes_of_share_ += step.address;
  interval_.pace = step.other == 0 ? 0 : (Pace{elapsed() - interval_.idle} << 64U) / step.other;
  start_work_ = before_tape_ + step.work;
  count_from_anchor();
}

bool TimedTapes::pass(const Step& step) {
  if (unit_.is_timed_by_shares) {
    if (step.kind == Step::Kind::progress) {
      pass_progress(step);
    }
    return false;
  }
  if (survey_.epochs.empty()) {
    pass_without_timestamps(step);
    return false;
  }
  if (step.kind != Step::Kind::timestamp) {
    interval_.idle += is_break(step, interval_.by_cycles) ? idle_per_break_ : 0;
    return false;
  }
  if (!has_time(step) || timestamps_++ != goal_.number) {
    return false;
  }
  begin_interval(Anchor(goal_), true);
  return true;
}

}  // namespace tracebraid::coresight
