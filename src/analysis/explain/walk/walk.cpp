#include "analysis/explain/walk/walk.hpp"

#include <cassert>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "meaning/activity.hpp"

namespace tracebraid::analysis {
namespace {

/// More moves than this at one instant are a circle, which a coarse clock can make.
constexpr int most_moves_at_an_instant = 256;

/// Moves `since` up to where `entry` begins, if there is one.
void limit(Placement& since, const Placement* entry) {
  if (entry != nullptr && entry->time > since.time) {
    since = *entry;
  }
}

Top top_before(const Lane& lane, Time time) {
  const Top* top = before(lane.tops, time);
  return top != nullptr ? *top : Top{};
}

/// The messages that came after `since` and by `now`.
std::span<const Arrival> arrivals_between(const Lane& lane, Time since, Time now) {
  return up_to(lane.arrivals, now).subspan(up_to(lane.arrivals, since).size());
}

}  // namespace

std::span<const WalkedStep> Walk::between(const Point& begin, const Point& end) {
  assert(no_time < begin.stamp.at.time && begin.stamp.at.time <= end.stamp.at.time);
  origin_ = begin.lane;
  floor_ = {std::max(begin.stamp.at.time, history_.horizon()), begin.stamp.at.error};
  now_ = end.stamp.at;
  lane_ = end.lane;
  reach_.restart(origin_, floor_.time);
  turns_.clear();
  expected_ = nullptr;
  landing_.reset();
  steps_.clear();

  for (int moves = 0; now_.time > floor_.time;) {
    const Time before_step = now_.time;
    if (moves < most_moves_at_an_instant) {
      step();
    } else {
      spend(floor_, here(StepState::unknown));
    }
    moves = now_.time == before_step ? moves + 1 : 0;
  }
  lane_ = origin_;
  turns_.clear();
  add_step(begin.stamp.at, here(StepState::unknown), no_bound);  // What the history has forgotten.
  std::ranges::reverse(steps_);
  return steps_;
}

Wait Walk::here(StepState state, std::uint32_t by, meaning::NameId slice) const {
  const bool is_waited_for =
      !turns_.empty() && turns_.back().kind == Turn::Kind::waiter && turns_.back().lane != lane_;
  return {state, lane().source, lane_, by, slice, is_waited_for ? turns_.back().lane : no_lane};
}

void Walk::step() {
  if (lane().is_cpu) {
    step_in_handler();
    return;
  }
  const Status* status = before(lane().statuses, now_.time);
  if (status == nullptr) {
    step_unscheduled();
    return;
  }
  // A thread that does not run may have run, unseen, on any CPU that lost events.
  const bool is_running = status->kind == Status::Kind::running;
  const Loss* loss = before(
      is_running ? history_.lanes[status->cpu].losses : history_.machine_losses[lane().machine],
      now_.time);
  Placement since = *status;
  since.time = loss != nullptr ? std::max(since.time, loss->time) : since.time;

  if (status->kind == Status::Kind::unknown || (loss != nullptr && loss->is_lost)) {
    const meaning::NameId slice = slice_here(since);
    note_messages(since.time);
    spend(since, here(StepState::unknown, 0, slice));
  } else if (is_running) {
    step_running(*status, since);
  } else if (status->kind == Status::Kind::ready) {
    step_ready(*status, since);
  } else {
    step_asleep(*status, since);
  }
}

void Walk::step_in_handler() {
  const Top top = top_before(lane(), now_.time);
  const Wait handling =
      here(StepState::interrupted, top.handler, top.slice != top.handler ? top.slice : 0);
  const std::span<const Arrival> arrivals = up_to(lane().arrivals, now_.time);
  const Time earliest = top.handler != 0 ? top.time : now_.time;
  if (!arrivals.empty() && arrivals.back().time >= earliest) {
    if (spend(arrivals.back(), handling)) {
      fly(arrivals.back(), lane_, {});
    }
  } else if (top.handler != 0) {
    spend(top, handling);
  } else {
    // Nothing in the trace has raised this interrupt.
    spend(floor_, here(StepState::sleeping, top_before(lane(), now_.time + 1).handler));
  }
}

void Walk::step_running(const Status& status, Placement since) {
  const Top interrupt = top_before(history_.lanes[status.cpu], now_.time);
  limit(since, &interrupt);
  const meaning::NameId slice = slice_here(since);
  note_messages(since.time);
  spend(since, here(interrupt.handler != 0 ? StepState::interrupted : StepState::running,
                    interrupt.handler, slice));
}

void Walk::step_ready(const Status& status, Placement since) {
  const meaning::NameId slice = slice_here(since);
  Wait wait = here(StepState::preempted, no_lane, slice);
  if (status.cpu != no_lane) {
    const Lane& cpu = history_.lanes[status.cpu];
    const Tenant* tenant = before(cpu.tenants, now_.time);
    limit(since, tenant);
    if (tenant != nullptr && tenant->thread != no_lane) {
      wait.by = tenant->thread != lane_ ? tenant->thread : no_lane;
    } else {
      const Top interrupt = top_before(cpu, now_.time);
      limit(since, &interrupt);
      wait = interrupt.handler != 0 ? here(StepState::interrupted, interrupt.handler, slice) : wait;
    }
  }
  spend(since, wait);
}

void Walk::step_asleep(const Status& status, Placement since) {
  const meaning::NameId slice = top_before(lane(), now_.time).slice;
  const Status* next = &status != &lane().statuses.back() ? &status + 1 : nullptr;
  if (next == nullptr || next->time != now_.time) {
    // It did something in its sleep, so the scheduler's events are missing.
    spend(since, here(StepState::unknown, 0, slice));
    return;
  }
  const LaneId waker = next->is_woken && next->waker != lane_ ? next->waker : no_lane;
  if (waker != no_lane && next->interrupt == 0) {
    const Arrival* message = expected_on_ == lane_ ? expected_ : nullptr;
    const bool is_woken_to_receive = message != nullptr && message->sender == waker;
    plan(is_idle(slice) || (is_woken_to_receive && lane_ != origin_)
             ? Turn{Turn::Kind::receiver, since, lane_}
             : Turn{Turn::Kind::waiter, since, lane_, message});
    lane_ = waker;
  } else if (waker != no_lane &&
             (history_.arrival_in_handler(waker, now_.time) != nullptr ||
              (waker == origin_ && history_.handler_begin(waker, now_.time) <= floor_.time))) {
    plan({Turn::Kind::receiver, since, lane_});
    lane_ = waker;
  } else if (expected_ != nullptr && expected_->sent.time < now_.time &&
             can_bring_message(status, next->interrupt)) {
    fly(*expected_, expected_on_, expected_on_ == lane_ ? since : Placement{});
  } else {
    spend(since, here(StepState::sleeping, next->interrupt, slice));
  }
}

/// A thread that sleeps between its slices waits for work, and is not held up in any.
bool Walk::is_idle(meaning::NameId slice_of_sleep) const {
  return lane_ != origin_ && slice_of_sleep == 0 && !lane().tops.empty();
}

void Walk::step_unscheduled() {
  const Top top = top_before(lane(), now_.time);
  if (expected_ != nullptr && expected_on_ == lane_ && expected_->sent.time < now_.time) {
    landing_ = {expected_, now_};  // This is the thread's first switch, and it has no wake-up.
  } else if (const Arrival* message = landing_ ? nullptr : arrival_to_follow(top)) {
    const Placement landed = end_of_flight(*message);
    if (landed.time > message->sent.time || landed.time == message->time) {
      landing_ = {message, landed};
    } else {
      plan_turn_to_sender(*message);
    }
  }

  Wait wait = here(top.slice != 0 ? StepState::running : StepState::unknown, 0, top.slice);
  Placement since = top;
  if (const LaneId tenant = tenant_of_core(top, since); tenant != no_lane) {
    wait = here(StepState::preempted, tenant, top.slice);
  } else if (top.is_paused) {
    wait.state = StepState::unknown;
  } else if (top.is_wait) {
    wait.state = StepState::sleeping;
  }
  limit(since, landing_ ? &landing_->at : nullptr);
  if (spend(since, wait) && landing_ && now_.time == landing_->at.time) {
    const Arrival& message = *landing_->message;
    fly(message, lane_, top_before(lane(), message.sent.time + 1));
  }
}

/// A core may be handed on many times, as from a guest to the hypervisor and on to another guest.
LaneId Walk::tenant_of_core(Top top, Placement& since) const {
  for (std::size_t hops = 0; top.displaced_by != no_lane && hops < history_.lanes.size(); ++hops) {
    const LaneId next = top.displaced_by;
    top = top_before(history_.lanes[next], now_.time);
    limit(since, &top);
    if (!top.is_paused) {
      return next;
    }
  }
  return no_lane;
}

meaning::NameId Walk::slice_here(Placement& since) const {
  const Top top = top_before(lane(), now_.time);
  limit(since, &top);
  const Top* function = before(lane().functions, now_.time);
  limit(since, function);
  return function != nullptr && function->slice != 0 ? function->slice : top.slice;
}

/// Looks at what the thread took and sent between `since` and now.
void Walk::note_messages(Time since) {
  since = std::max(since, floor_.time);
  const std::span<const Arrival> arrivals = arrivals_between(lane(), since, now_.time);
  for (auto message = arrivals.rbegin(); message != arrivals.rend(); ++message) {
    expected_ = &*message;
    expected_on_ = lane_;
    plan_turn_to_sender(*message);
  }
  // A thread that sends before it receives was woken for other work.
  const Sending* sending =
      before(lane().sendings, arrivals.empty() ? now_.time + 1 : arrivals.front().time);
  if (sending != nullptr && sending->time > since) {
    expected_ = nullptr;
  }
}

/// Threads wait for messages in a light sleep, and neither a timer nor a disk brings one.
bool Walk::can_bring_message(const Status& sleep, meaning::NameId interrupt) {
  brings_messages_.resize(names_.size());
  std::optional<bool>& brings = brings_messages_[interrupt];
  if (!brings) {
    const std::string name = lower_case(names_[interrupt]);
    brings = !glob_matches("*timer*", name) && !glob_matches("*block", name);
  }
  return *brings && sleep.kind != Status::Kind::blocked;
}

/// Of the messages that arrived during `top`: the last that the episode has led to, or else the
/// last of all, unless the lane was seen to be at work for the episode.
const Arrival* Walk::arrival_to_follow(const Top& top) {
  if (!turns_.empty() && turns_.back().kind == Turn::Kind::sender) {
    return nullptr;  // It is busy all the way back to there.
  }
  const std::span<const Arrival> arrivals =
      arrivals_between(lane(), std::max(top.time, floor_.time), now_.time);
  if (arrivals.empty()) {
    return nullptr;
  }
  const auto own = std::find_if(arrivals.rbegin(), arrivals.rend(), [&](const Arrival& message) {
    return reach_.has(message.sender, message.sent.time);
  });
  if (own != arrivals.rend()) {
    return &*own;
  }
  const Arrival& last = arrivals.back();
  const bool is_at_work = last.within != 0 && !lane().tells_waits && reach_.has(lane_, last.time);
  return is_at_work ? nullptr : &last;
}

/// A message that finds its receiver busy lies in a queue. So its flight ends at the moment up to
/// which the receiver's idle time since the sending most exceeds its busy time.
Placement Walk::end_of_flight(const Arrival& message) const {
  const std::span<const Top> tops = up_to(lane().tops, message.time - 1);
  Placement best = message;
  Placement end = message;
  Int128 surplus = 0;  // Of busy over idle time, from `end` to the arrival.
  Int128 most = 0;
  const Time earliest = std::max(message.sent.time, floor_.time);
  for (std::size_t index = tops.size(); index-- > 0 && end.time > earliest;) {
    const Top& top = tops[index];
    const bool is_idle =
        lane().tells_waits ? top.is_wait : top.slice == 0 || top.slice == message.within;
    const Placement begin = top.time > message.sent.time ? Placement(top) : message.sent;
    surplus += (Int128{end.time} - begin.time) * (is_idle ? -1 : 1);
    end = begin;
    if (surplus > most) {
      most = surplus;
      best = end;
    }
  }
  return best;
}

/// Follows a message, whose flight ends now, back to its sender.
void Walk::fly(const Arrival& message, LaneId receiver, Placement waiting_since) {
  for (Turn& turn : turns_) {
    if (turn.kind == Turn::Kind::waiter && turn.lane == receiver && turn.expected == &message) {
      turn = {Turn::Kind::receiver, turn.at, turn.lane};
    }
  }
  plan({Turn::Kind::receiver, waiting_since, receiver});
  expected_ = nullptr;
  landing_.reset();
  if (spend(message.sent, {StepState::message, message.to_source, receiver, message.from_source},
            message.sender, message.latency_error)) {
    lane_ = message.sender;
  }
}

void Walk::plan(const Turn& turn) {
  assert(turn.at.time <= now_.time);
  if (turn.at.time > floor_.time) {
    turns_.push_back(turn);
  }
}

/// Of the messages in a queue, the episode's own is the last to have been taken.
void Walk::plan_turn_to_sender(const Arrival& message) {
  if ((turns_.empty() || turns_.back().kind != Turn::Kind::sender) &&
      reach_.has(message.sender, message.sent.time)) {
    plan({Turn::Kind::sender, message.sent, message.sender});
  }
}

bool Walk::is_worth_taking(const Turn& turn, const Wait& wait, LaneId present) {
  if (turn.lane == present) {
    return false;
  }
  // Such as a thread that passes on a timer's ticks: the episode is not there.
  const bool is_nowhere = wait.state == StepState::sleeping && is_idle(wait.slice);
  return ((turn.kind == Turn::Kind::waiter || is_nowhere) && reach_.has(turn.lane, turn.at.time)) ||
         !reach_.has(present, turn.at.time);
}

bool Walk::spend(Placement since, const Wait& wait, LaneId present, std::int64_t latency_error) {
  limit(since, &floor_);
  while (!turns_.empty()) {
    const auto next =
        std::ranges::max_element(turns_, {}, [](const Turn& turn) { return turn.at.time; });
    const Turn turn = *next;
    if (turn.at.time < since.time) {
      break;
    }
    if (!is_worth_taking(turn, wait, present)) {
      turns_.erase(next);
      continue;
    }
    turns_.erase(next, turns_.end());
    add_step(turn.at, wait, latency_error);
    lane_ = expected_on_ = turn.lane;
    expected_ = turn.expected;
    landing_.reset();
    return false;
  }
  add_step(since, wait, latency_error);
  return true;
}

void Walk::add_step(Placement since, const Wait& wait, std::int64_t latency_error) {
  assert(since.time <= now_.time);
  if (since.time == now_.time) {
    return;
  }
  if (steps_.empty() || steps_.back().wait != wait || wait.state == StepState::message) {
    steps_.push_back({wait, 0, now_.error, latency_error});
  }
  steps_.back().duration += now_.time - since.time;
  steps_.back().error = meaning::wider(steps_.back().error, since.error);
  now_ = since;
}

}  // namespace tracebraid::analysis
