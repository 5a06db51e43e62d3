#include "meaning/state/schedule.hpp"

namespace tracebraid::meaning {
namespace {

template <typename T>
T& grown_to(std::vector<T>& list, std::size_t index) {
  if (index >= list.size()) {
    list.resize(index + 1);
  }
  return list[index];
}

}  // namespace

void Schedule::take(const KernelAction& action) {
  using enum KernelAction::Kind;
  if (action.kind == switch_to) {
    switch_to_subject(action);
  } else if (action.kind == waking || action.kind == new_thread || action.kind == new_process) {
    wake(action);
  }
}

void Schedule::switch_to_subject(const KernelAction& action) {
  // In place of a lost switch stands the next one, which tells only that it has happened.
  const std::int64_t error = action.state == ThreadState::unknown ? no_bound : output_.now.error;

  std::optional<Stay>& stay = grown_to(grown_to(stays_, action.machine), action.cpu);
  if (stay) {
    stay->end = action.time;
    stay->error = wider(stay->error, error);
    stay->end_state = action.state;
    output_.activity.stays.push_back(*stay);
    stay.reset();
  }
  if (action.actor.id != no_thread) {
    enter(action.actor.id, action.state, error);
  }
  if (action.subject.id != no_thread) {
    stay = Stay{{.source = output_.source, .begin = action.time, .error = error},
                action.subject.id,
                action.cpu,
                action.subject.priority};
    enter(action.subject.id, ThreadState::running, error).cpu = action.cpu;
  }
}

void Schedule::wake(const KernelAction& action) {
  const StateInterval* before = state_of(action.subject.id);
  if (before != nullptr && (is_ready(before->state) || before->state == ThreadState::running)) {
    return;
  }
  StateInterval& ready = enter(action.subject.id, ThreadState::runnable, output_.now.error);
  ready.is_woken = true;
  ready.waker = action.actor.id;
  ready.interrupt = action.interrupt;
}

StateInterval& Schedule::enter(ThreadId thread, ThreadState state, std::int64_t error) {
  std::optional<StateInterval>& present = grown_to(states_, thread);
  if (present) {
    present->end = output_.now.time;
    present->error = wider(present->error, error);
    output_.activity.states.push_back(*present);
  }
  present = StateInterval{
      {.source = output_.source, .begin = output_.now.time, .error = error}, thread, state};
  return *present;
}

void Schedule::finish() {
  for (const auto& cpus : stays_) {
    for (const std::optional<Stay>& stay : cpus) {
      if (stay) {
        output_.activity.stays.push_back(*stay);
      }
    }
  }
  for (const std::optional<StateInterval>& state : states_) {
    if (state) {
      output_.activity.states.push_back(*state);
    }
  }
}

}  // namespace tracebraid::meaning
