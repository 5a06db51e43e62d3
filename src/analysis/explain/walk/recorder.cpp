#include "analysis/explain/walk/recorder.hpp"

#include "meaning/machines.hpp"

namespace tracebraid::analysis {
namespace {

using meaning::KernelAction;

LaneId& lane_slot(std::vector<LaneId>& lanes, std::size_t index) {
  if (index >= lanes.size()) {
    lanes.resize(index + 1, no_lane);
  }
  return lanes[index];
}

/// What was added to `list` since the last call.
template <typename Record>
std::span<const Record> news(const std::vector<Record>& list, std::size_t& taken) {
  return std::span(list).subspan(std::exchange(taken, list.size()));
}

Status::Kind kind_after_switch(meaning::ThreadState state) {
  switch (state) {
    case meaning::ThreadState::unknown: return Status::Kind::unknown;
    case meaning::ThreadState::blocked: return Status::Kind::blocked;
    default: return is_ready(state) ? Status::Kind::ready : Status::Kind::asleep;
  }
}

bool is_sleep(const Status& status) {
  return status.kind == Status::Kind::asleep || status.kind == Status::Kind::blocked;
}

void begin_loss(std::vector<Loss>& losses, Time time) {
  while (!losses.empty() && losses.back().time >= time) {
    losses.pop_back();
  }
  losses.push_back({time, true});
}

}  // namespace

Recorder::Recorder(meaning::Model& model, History& history)
    : model_(model), history_(history), machines_(Machines(model.braid.sources()).all().size()) {
  history_.machine_losses.resize(machines_.size());
  for (const auto& source : model.braid.sources()) {
    streams_.emplace_back(source->description.streams.size());
  }
}

void Recorder::take(const meaning::Occurrence& event, bool is_loss) {
  const meaning::Activity& activity = output_.activity;
  switched_to_ = no_lane;
  ended_ = news(activity.slices, taken_.slices);

  Stream& stream = streams_[event.source][event.ref.row->stream];
  if (is_loss != stream.is_lost && stream.cpu != no_lane) [[unlikely]] {
    set_lost(stream, is_loss);
  }
  stream.last_event = event.time();

  for (const meaning::Flow& flow : news(activity.flows, taken_.flows)) {
    take_flow(flow);
  }
  for (const KernelAction& action : news(activity.kernel, taken_.kernel)) {
    take_action(action, stream);
  }
  if (const auto switches = news(activity.stack_switches, taken_.stack_switches);
      !switches.empty()) {
    take_stack_switches(switches);
  }
  for (const meaning::Slice& slice : ended_) {
    note_top(slice.track);
  }
  if (event.track != meaning::no_track) {
    note_top(event.track);
  }
}

LaneId Recorder::lane_of(meaning::Occurrence& event) {
  if (switched_to_ != no_lane) {
    return switched_to_;
  }
  // The track of an operation that overlaps others says nothing of who runs.
  const meaning::TrackId track = model_.track_of(event);
  const meaning::Thread* thread =
      output_.tracks[track].is_interrupts ? nullptr : meaning::Model::thread_of(event);
  return thread != nullptr ? thread_lane(thread->id) : track_lane(track);
}

LaneId Recorder::add_lane(LaneId& known, const Lane& lane) {
  known = static_cast<LaneId>(history_.lanes.size());
  history_.lanes.push_back(lane);
  return known;
}

LaneId Recorder::thread_lane(meaning::ThreadId thread) {
  if (thread == meaning::no_thread) {
    return no_lane;
  }
  LaneId& known = lane_slot(by_thread_, thread);
  return known != no_lane ? known
                          : add_lane(known, {.source = output_.threads[thread].source,
                                             .machine = output_.threads[thread].machine,
                                             .thread = thread});
}

LaneId Recorder::cpu_lane(std::uint32_t machine, std::uint32_t cpu, std::uint32_t source) {
  LaneId& known = lane_slot(machines_[machine].cpus, cpu);
  return known != no_lane ? known
                          : add_lane(known, {.source = source, .machine = machine, .is_cpu = true});
}

LaneId Recorder::track_lane(meaning::TrackId track) {
  LaneId& known = lane_slot(by_track_, track);
  if (known == no_lane) {
    const meaning::Track& its = output_.tracks[track];
    if (its.kind == meaning::Track::Kind::thread) {
      known = thread_lane(its.thread);
    } else if (its.is_interrupts) {
      known = cpu_lane(its.machine, its.cpu.value_or(0), output_.source);
    } else {
      add_lane(known, {.source = its.source, .machine = its.machine, .track = track});
    }
  }
  return known;
}

LaneId Recorder::end_lane(const meaning::FlowEnd& end) {
  if (end.thread != meaning::no_thread) {
    return thread_lane(end.thread);
  }
  return track_lane(end.track != meaning::no_track ? end.track : model_.group_of(end.stamp.source));
}

void Recorder::take_action(const KernelAction& action, Stream& stream) {
  using enum KernelAction::Kind;
  if (action.kind == frequency || action.kind == idle_state) {
    return;
  }
  const LaneId cpu = cpu_lane(action.machine, action.cpu, output_.source);
  if (action.kind != switch_to) {
    wake(action, cpu);
    return;
  }
  stream.cpu = cpu;
  std::optional<Placement>& first = machines_[action.machine].first_switch;
  first = first.value_or(output_.now);
  std::vector<Tenant>& tenants = history_.lanes[cpu].tenants;
  if (tenants.empty()) {
    history_.add(tenants, {*first, thread_lane(action.actor.id)});
  }
  switched_to_ = thread_lane(action.subject.id);
  history_.add(tenants, {output_.now, switched_to_});
  if (action.actor.id != meaning::no_thread) {
    switch_out(action, cpu);
  }
  if (switched_to_ != no_lane) {
    switch_in(switched_to_, cpu, action.state == meaning::ThreadState::unknown);
  }
  note_top(history_.lanes[cpu].track);  // A switch ends the handlers whose exit was lost.
}

void Recorder::switch_out(const KernelAction& action, LaneId cpu) {
  Lane& thread = history_.lanes[thread_lane(action.actor.id)];
  thread.source = output_.source;
  const Status::Kind kind = kind_after_switch(action.state);
  if (thread.statuses.empty()) {
    // It has run since the trace began.
    history_.add(thread.statuses,
                 {history_.lanes[cpu].tenants.front(), Status::Kind::running, false, cpu});
  } else if (kind == Status::Kind::unknown && thread.statuses.back().cpu == cpu) {
    thread.statuses.back().kind = kind;  // It left the CPU at some time of this stay.
  }
  history_.add(thread.statuses, {output_.now, kind, false, cpu});
}

void Recorder::switch_in(LaneId thread, LaneId cpu, bool is_guess) {
  history_.lanes[thread].source = output_.source;
  std::vector<Status>& statuses = history_.lanes[thread].statuses;
  const auto early = early_wakes_.extract(thread);
  if (!statuses.empty()) {
    if (is_guess) {
      statuses.back().kind = Status::Kind::unknown;
    } else if (early && is_sleep(statuses.back())) {
      statuses.back().kind = Status::Kind::ready;
    }
    if (statuses.back().cpu == no_lane || early) {
      statuses.back().cpu = cpu;
    }
  }
  history_.add(statuses, {output_.now, Status::Kind::running, false, cpu});
}

void Recorder::wake(const KernelAction& action, LaneId cpu) {
  const LaneId thread = thread_lane(action.subject.id);
  std::vector<Status>& statuses = history_.lanes[thread].statuses;
  Status ready{output_.now,
               Status::Kind::ready,
               true,
               no_lane,
               action.interrupt != 0 ? cpu : thread_lane(action.actor.id),
               action.interrupt};
  const Status::Kind kind = statuses.empty() ? Status::Kind::asleep : statuses.back().kind;
  if (action.kind == KernelAction::Kind::woken) {
    // Only now has the kernel chosen the CPU on which it will queue.
    if (action.value < meaning::Machine::most_cpus) {
      ready.cpu =
          cpu_lane(action.machine, static_cast<std::uint32_t>(action.value), output_.source);
    }
    const auto early = early_wakes_.extract(thread);
    if (!early) {
      if (kind == Status::Kind::ready && statuses.back().is_woken) {
        statuses.back().cpu = ready.cpu;
      }
      return;
    }
    ready.waker = early.mapped().waker;
    ready.interrupt = early.mapped().interrupt;
  } else if (kind == Status::Kind::running) {
    early_wakes_[thread] = ready;
  } else {
    early_wakes_.erase(thread);
  }
  if (kind == Status::Kind::running || kind == Status::Kind::ready) {
    return;
  }
  if (statuses.empty()) {
    history_.add(statuses, {{no_time, 0}, kind});
  }
  history_.add(statuses, ready);

  if (ready.interrupt == 0 && ready.waker != no_lane) {
    history_.add(history_.links, {ready.time, ready.time, ready.waker, thread});
  } else if (const Arrival* message = history_.arrival_in_handler(cpu, ready.time)) {
    history_.add(history_.links, {ready.time, message->sent.time, message->sender, thread});
  }
}

void Recorder::take_flow(const meaning::Flow& flow) {
  const Stamp& from = flow.from.stamp;
  const Stamp& to = flow.to.stamp;
  const LaneId sender = end_lane(flow.from);
  const LaneId receiver = end_lane(flow.to);
  const Time sent = std::min(from.at.time, to.at.time);
  if (sent == no_time || (sender == receiver && sent == to.at.time) ||
      output_.names[flow.kind] == "simultaneous") {
    return;
  }
  Lane& lane = history_.lanes[receiver];
  history_.add(lane.arrivals, {to.at,
                               {sent, from.at.error},
                               model_.braid.alignment().error_between(from, to),
                               sender,
                               from.source,
                               to.source,
                               lane.tops.empty() ? 0 : lane.tops.back().slice});
  history_.add(history_.lanes[sender].sendings, {sent});
  history_.add(history_.links, {to.at.time, sent, sender, receiver});
}

void Recorder::note_top(meaning::TrackId track) {
  if (track == meaning::no_track) {
    return;
  }
  Lane& lane = history_.lanes[track_lane(track)];
  lane.track = track;
  Top top = lane.tops.empty() ? Top{} : lane.tops.back();
  const meaning::NameId slice = model_.slices.innermost(track).name;
  const meaning::NameId handler = lane.is_cpu ? model_.slices.outermost_name(track) : 0;
  if (slice == top.slice && handler == top.handler) {
    return;
  }
  top = {output_.now,  slice, handler, top.displaced_by, output_.waits.contains(slice),
         top.is_paused};
  lane.tells_waits = lane.tells_waits || top.is_wait;
  history_.add(lane.tops, top);
  if (const auto context_id = output_.tracks[track].context_id) {
    lend_function(*context_id, top);
  }
}

/// A hardware trace tells when a core left one context for another. Of a thread that has
/// scheduling events, those tell it better.
void Recorder::take_stack_switches(std::span<const meaning::StackSwitch> switches) {
  const LaneId resumed = switches.back().is_paused ? no_lane : track_lane(switches.back().track);
  for (const meaning::StackSwitch& change : switches) {
    Lane& lane = history_.lanes[track_lane(change.track)];
    if (!lane.statuses.empty()) {
      continue;
    }
    // A thread that is switched out may as well be asleep.
    const bool is_displaced = change.is_paused && lane.thread == meaning::no_thread;
    history_.add(lane.tops, {output_.now, model_.slices.innermost(change.track).name, 0,
                             is_displaced ? resumed : no_lane, false, change.is_paused});
    if (const auto context_id = output_.tracks[change.track].context_id) {
      lend_function(*context_id, lane.tops.back());
    }
  }
}

/// Linux puts the running thread's id in the context ID register: on 32-bit Arm, above the ASID.
/// A thread with that id that runs at this very time is the one whose code this is.
void Recorder::lend_function(std::uint64_t context_id, const Top& top) {
  constexpr unsigned asid_bits = 8;
  for (const Machine& machine : machines_) {
    for (const LaneId cpu : machine.cpus) {
      const Tenant* tenant =
          cpu != no_lane ? before(history_.lanes[cpu].tenants, end_of_time) : nullptr;
      if (tenant == nullptr || tenant->thread == no_lane) {
        continue;
      }
      Lane& thread = history_.lanes[tenant->thread];
      const auto tid = static_cast<std::uint64_t>(output_.threads[thread.thread].tid);
      if (tid == context_id || tid == context_id >> asid_bits) {
        history_.add(thread.functions, {output_.now, top.is_paused ? 0 : top.slice});
      }
    }
  }
}

/// What a stream lost lies somewhere between the events around its gap.
void Recorder::set_lost(Stream& stream, bool is_lost) {
  stream.is_lost = is_lost;
  Lane& cpu = history_.lanes[stream.cpu];
  std::vector<Loss>& anywhere = history_.machine_losses[cpu.machine];
  std::uint32_t& lost_streams = machines_[cpu.machine].lost_streams;
  if (is_lost) {
    begin_loss(cpu.losses, stream.last_event);
    begin_loss(anywhere, stream.last_event);
    ++lost_streams;
    return;
  }
  cpu.losses.push_back({output_.now.time, false});
  if (--lost_streams == 0) {
    anywhere.push_back({output_.now.time, false});
  }
}

}  // namespace tracebraid::analysis
