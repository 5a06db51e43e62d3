#include "meaning/state/model.hpp"

#include <algorithm>
#include <string>

#include "base/bytes.hpp"
#include "meaning/machines.hpp"

namespace tracebraid::meaning {
namespace {

void note_end(Occurrence& event, TrackId track, SliceId ended) {
  event.track = track;
  if (ended != no_slice) {
    event.slice = ended;
    event.drawn = true;
  }
}

/// An end that is filtered out still ends its slice, but does not show its fields.
SliceEdge end_edge(const Occurrence& event) {
  return event.filtered_out ? event.moment() : event.edge();
}

void show_counter(Output& output, const CounterValue& counter) {
  if (output.wants.marks) {
    output.activity.marks.push_back({.kind = Mark::Kind::counter,
                                     .track = counter.track,
                                     .source = counter.source,
                                     .time = counter.at.time,
                                     .value = counter.value});
  }
  if (output.wants.counters) {
    output.activity.counters.push_back(counter);
  }
}

}  // namespace

Model::Model(const Braid& timeline, const Wants& wants)
    : braid(timeline), output(wants), arrows(output, timeline.alignment().messages.size()) {
  const auto sources = braid.sources();
  const Machines machines(sources);
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    groups_.push_back(
        output.add_track({.kind = Track::Kind::group,
                          .name = output.names.intern(sources[source]->description.name),
                          .source = source,
                          .machine = machines.of(source, 0)}));
  }

  for (const Machines::Entry& machine : machines.all()) {
    const auto id = static_cast<std::uint32_t>(machines_.size());
    TrackId group = groups_[machine.source];
    if (machine.name != sources[machine.source]->description.name) {
      group = output.child(group, machine.name, Track::Kind::group);
    }
    output.tracks[group].machine = id;
    machines_.emplace_back(output, slices, schedule, id, group);
  }

  streams_.resize(sources.size());
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    const SourceDescription& description = sources[source]->description;
    for (const Stream& stream : description.streams) {
      streams_[source].push_back(
          {&machines_[machines.of(source, stream.trace)],
           description.traces.empty() ? nullptr : &description.traces[stream.trace],
           hash_with(hash_with(1, source), stream.trace), stream.name});
    }
  }
}

Thread* Model::thread_of(Occurrence& event) {
  if (event.thread != nullptr) {
    return event.thread;
  }
  Machine& machine = event.machine();
  if (!event.where.tid) {
    const Cpu* cpu = event.where.cpu || !machine.numbers_cpus ? event.cpu() : nullptr;
    return cpu != nullptr ? cpu->running : nullptr;
  }
  const auto tid = static_cast<std::int32_t>(event.context(event.where.tid));
  const auto pid = static_cast<std::int32_t>(event.context(event.where.pid));
  if (tid > 0) {
    event.thread = &machine.thread(tid, std::max(pid, 0));
    if (event.where.thread_name) {
      machine.rename(*event.thread, event.text(event.where.thread_name));
    }
  }
  return event.thread;
}

TrackId Model::task_track(Occurrence& event) {
  Thread* thread = thread_of(event);
  if (thread == nullptr) {
    return stream_track(event);
  }
  if (!event.stream.has_shown_threads && event.show) [[unlikely]] {
    event.stream.has_shown_threads = true;
    sign(event);
  }
  return event.machine().track_of(*thread);
}

void Model::sign(const Occurrence& event) {
  const Trace* trace = event.stream.trace;
  if (!output.wants.marks || std::ranges::count(braid.selection().sources, true) < 2 ||
      trace == nullptr) {
    return;
  }
  const auto [entry, is_new] = signatures_.try_emplace(trace);
  if (!is_new) {
    return;
  }
  for (const auto& setting : trace->environment) {
    entry->second.emplace_back(setting.first, trace->setting(setting.first));
  }
  output.activity.marks.push_back({.track = groups_[event.source],
                                   .name = output.names.intern("tracebraid:trace"),
                                   .source = event.source,
                                   .time = output.now.time,
                                   .notes = &entry->second});
}

TrackId Model::track_of(Occurrence& event) {
  if (event.track == no_track) {
    const bool is_on_cpu = !event.where.tid && (event.where.cpu || !event.machine().numbers_cpus);
    const Cpu* cpu = is_on_cpu ? event.cpu() : nullptr;
    const bool interrupted = cpu != nullptr && slices.depth(cpu->interrupts) != 0;
    event.track = interrupted ? cpu->interrupts : task_track(event);
  }
  return event.track;
}

TrackId Model::machine_track(const Occurrence& event) const {
  const TrackId group = event.machine().group();
  return output.tracks[group].source == event.source ? group : groups_[event.source];
}

TrackId Model::stream_track(Occurrence& event) {
  if (event.stream.track == no_track) [[unlikely]] {
    const FieldSlot cpu = event.where.cpu;
    const bool is_of_one_cpu = cpu && event.ref.type().fields[cpu.index].scope == Scope::packet;
    event.stream.track = output.child(machine_track(event),
                                      is_of_one_cpu ? "CPU " + std::to_string(event.context(cpu))
                                                    : std::string(event.stream.name));
  }
  return event.stream.track;
}

void Model::begin(Occurrence& event, TrackId track, NameId name, const SliceKey& key,
                  const Notes* notes) {
  if (!event.filtered_out) {
    event.slice = slices.begin(track, name, key, event.edge(), notes);
    event.track = track;
    event.drawn = true;
  }
}

void Model::instant(Occurrence& event, TrackId track, NameId name) {
  if (!event.filtered_out) {
    event.slice = slices.instant(track, name, event.edge());
    event.track = track;
    event.drawn = true;
  }
}

void Model::end(Occurrence& event, TrackId track, const SliceKey& key) {
  note_end(event, track, slices.end(track, key, end_edge(event)));
}

void Model::unwind(Occurrence& event, TrackId track, const SliceKey& key) {
  note_end(event, track, slices.unwind(track, key, end_edge(event)));
}

void Model::leave(Occurrence& event, TrackId track, const SliceKey& key) {
  note_end(event, track, slices.leave(track, key, end_edge(event)));
}

void Model::count(const Occurrence& event, TrackId track, double value) {
  const CounterValue counter{event.source, track, output.now, value};
  if (event.show) {
    show_counter(output, counter);
  } else if (!event.filtered_out) {
    counters_before_cut_[track] = counter;
  }
}

void Model::sample(Occurrence& event, std::string_view counted, std::uint64_t weight,
                   ValueRef stack) {
  Thread* thread = thread_of(event);
  if (!event.show || !output.wants.samples) {
    return;
  }
  if (thread != nullptr) {
    event.machine().introduce(*thread);
  }
  Activity& out = output.activity;
  const Cpu* cpu = event.where.cpu ? event.cpu() : nullptr;
  out.samples.push_back({event.source, output.now, id_of(thread),
                         cpu != nullptr ? std::optional(cpu->number) : std::nullopt,
                         output.names.intern(counted), weight,
                         static_cast<std::uint32_t>(out.frames.size()), stack.size()});
  for (std::uint32_t frame = 0; frame < stack.size(); ++frame) {
    out.frames.push_back(output.names.intern(stack[frame].text()));
  }
}

FlowEnd Model::flow_end(Occurrence& event) {
  const TrackId track = track_of(event);
  return {event.stamp(), output.tracks[track].thread,
          event.slice != no_slice ? event.slice : slices.innermost(track).id, track};
}

void Model::report(const Problem& problem) {
  if (std::ranges::count(reported_, problem.cause, &Problem::cause) == 0) {
    braid.diagnostics().report(reported_.emplace_back(problem));
  }
}

void Model::keep(Keeper& keeper) {
  for (const auto& source : braid.sources()) {
    keeper.landmark(&source->description);
    for (const Trace& trace : source->description.traces) {
      keeper.landmark(&trace);
    }
  }
  output.keep(keeper);
  for (Machine& machine : machines_) {
    keeper.landmark(&machine);
    machine.keep(keeper);
  }
  for (std::vector<StreamState>& streams : streams_) {
    for (StreamState& stream : streams) {
      keeper.landmark(&stream);
      keeper(stream.track);
    }
  }
  async_tracks.keep(keeper);
  arrows.keep(keeper);
  keeper(counters_before_cut_, reported_);
  if (keeper.is_restoring()) {
    braid.diagnostics().report_all(reported_);
  }
}

void Model::cut_in() {
  output.showing = true;
  for (Thread& thread : output.threads) {
    if (slices.depth(thread.track) != 0) {
      machines_[thread.machine].introduce(thread);
    }
  }
  for (Machine& machine : machines_) {
    machine.cut_in();
  }
  slices.cut_in();
  for (auto& [track, counter] : counters_before_cut_) {
    counter.at.time = output.now.time;
    show_counter(output, counter);
  }
}

}  // namespace tracebraid::meaning
