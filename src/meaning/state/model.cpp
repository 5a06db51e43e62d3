#include "meaning/state/model.hpp"

#include <algorithm>
#include <string>

#include "base/digits.hpp"
#include "model/json.hpp"

namespace tracebraid::meaning {

SlotIndex context_slot(const EventClass& type, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (SlotIndex slot = 0; slot < type.fields.size(); ++slot) {
      if (type.fields[slot].scope != Scope::payload && type.fields[slot].name == name) {
        return slot;
      }
    }
  }
  return no_slot;
}

namespace {

SlotIndex integer_slot(const EventClass& type, std::initializer_list<std::string_view> names) {
  const SlotIndex slot = context_slot(type, names);
  return slot != no_slot && type.fields[slot].type->kind <= Kind::signed_integer ? slot : no_slot;
}

SlotIndex text_slot(const EventClass& type, std::string_view name) {
  const SlotIndex slot = context_slot(type, {name});
  return slot != no_slot && type.fields[slot].type->kind == Kind::text ? slot : no_slot;
}

}  // namespace

// The ids of the whole system come first: a kernel trace knows no others.
ContextSlots::ContextSlots(const EventClass& type)
    : cpu(integer_slot(type, {"cpu_id", "cpu"})),
      tid(integer_slot(type, {"tid", "vtid"})),
      pid(integer_slot(type, {"pid", "vpid"})),
      thread_name(text_slot(type, "procname")) {}

std::string Occurrence::label(unsigned field) const {
  const ValueRef found = unwrapped(value(field));
  if (found.kind() == Kind::text) {
    return std::string(found.text());
  }
  for (const Label& candidate : found.type().labels) {
    if (found.type().has_label(candidate, found.as_unsigned())) {
      return candidate.name;
    }
  }
  TextBuffer out;
  if (found.is_integer() && found.type().base == 16) {
    append_in_base(out << "0x", found.as_unsigned(), 4);
  } else {
    append_json(out, found);
  }
  return std::string(view(out));
}

std::optional<std::uint64_t> Occurrence::key(unsigned field) const {
  if (!has(field)) {
    return std::nullopt;
  }
  return value(field).is_integer() ? value(field).as_unsigned()
                                   : std::hash<std::string>()(label(field));
}

Model::Model(const Braid& timeline)
    : braid(timeline), flows_(timeline.alignment().messages.size()) {
  const auto sources = braid.sources();
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    groups_.push_back(
        output.add_track({.kind = Track::Kind::group,
                          .name = output.names.intern(sources[source]->description.name),
                          .source = source}));
  }

  const Machines hosts(sources);
  for (const Machines::Host& host : hosts.all()) {
    TrackId group = groups_[host.source];
    if (host.name != sources[host.source]->description.name) {
      group = output.child(group, host.name, Track::Kind::group);
    }
    machines_.emplace_back(output, static_cast<std::uint32_t>(machines_.size()),
                           output.names[output.tracks[group].name], group);
  }

  places_.resize(sources.size());
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    const SourceDescription& description = sources[source]->description;
    for (const Stream& stream : description.streams) {
      places_[source].push_back(
          {&machines_[hosts.of(source, stream.trace)],
           description.traces.empty() ? nullptr : &description.traces[stream.trace], stream.name});
    }
  }
}

Thread* Model::thread_of(Occurrence& event) {
  if (event.thread != nullptr) {
    return event.thread;
  }
  if (event.where.tid == no_slot) {
    const Cpu* cpu = event.cpu();
    return cpu != nullptr ? cpu->running : nullptr;
  }
  const auto tid = static_cast<std::int32_t>(event.context(event.where.tid));
  const auto pid = static_cast<std::int32_t>(event.context(event.where.pid));
  if (tid > 0) {
    event.thread = &event.machine().thread(tid, std::max(pid, 0));
    const Slot name = event.context(event.where.thread_name);
    event.machine().rename(*event.thread,
                           {event.ref.batch->bytes.data() + start_of(name), count_of(name)});
  }
  return event.thread;
}

TrackId Model::task_track(Occurrence& event) {
  Thread* thread = thread_of(event);
  if (thread == nullptr) {
    return stream_track(event);
  }
  if (!event.stream.has_shown_threads && output.showing) [[unlikely]] {
    event.stream.has_shown_threads = true;
    sign(event);
  }
  return event.machine().track_of(*thread, event.source);
}

void Model::sign(const Occurrence& event) {
  if (std::ranges::count(braid.selection().sources, true) < 2 || event.stream.trace == nullptr) {
    return;
  }
  const auto [entry, is_new] = signatures_.try_emplace(event.stream.trace);
  if (!is_new) {
    return;
  }
  for (const auto& setting : event.stream.trace->environment) {
    entry->second.emplace_back(setting.first, event.stream.trace->setting(setting.first));
  }
  output.activity.marks.push_back({.track = groups_[event.source],
                                   .name = output.names.intern("tracebraid:trace"),
                                   .source = event.source,
                                   .time = output.now,
                                   .notes = &entry->second});
}

TrackId Model::track_of(Occurrence& event) {
  if (event.track == no_track) {
    const Cpu* cpu = event.where.tid == no_slot ? event.cpu() : nullptr;
    const bool interrupted = cpu != nullptr && slices.depth(cpu->interrupts) != 0;
    event.track = interrupted ? cpu->interrupts : task_track(event);
  }
  return event.track;
}

TrackId Model::stream_track(Occurrence& event) {
  if (event.stream.track == no_track) [[unlikely]] {
    const TrackId host_group = event.machine().group();
    const TrackId group =
        output.tracks[host_group].source == event.source ? host_group : groups_[event.source];
    const bool is_of_one_cpu = event.where.cpu != no_slot &&
                               event.ref.type().fields[event.where.cpu].scope == Scope::packet;
    event.stream.track =
        output.child(group, is_of_one_cpu ? "CPU " + std::to_string(event.context(event.where.cpu))
                                          : std::string(event.stream.name));
  }
  return event.stream.track;
}

void Model::begin(Occurrence& event, TrackId track, NameId name, const SliceKey& key,
                  const Notes* notes) {
  if (!event.filtered_out) {
    slices.begin(track, name, key, event.edge(), notes);
    event.track = track;
    event.drawn = true;
  }
}

void Model::end(Occurrence& event, TrackId track, const SliceKey& key) {
  event.track = track;
  event.drawn =
      slices.end(track, key, event.filtered_out ? event.moment() : event.edge()) || event.drawn;
}

void Model::unwind(Occurrence& event, TrackId track, const SliceKey& key) {
  event.track = track;
  event.drawn =
      slices.unwind(track, key, event.filtered_out ? event.moment() : event.edge()) || event.drawn;
}

void Model::count(Occurrence& event, TrackId track, double value) {
  const Mark mark{.kind = Mark::Kind::counter,
                  .track = track,
                  .source = event.source,
                  .time = output.now,
                  .value = value};
  if (event.show) {
    output.activity.marks.push_back(mark);
  } else if (!event.filtered_out) {
    counters_before_cut_[track] = mark;
  }
}

void Model::cut_in() {
  output.showing = true;
  for (Machine& machine : machines_) {
    machine.cut_in(slices);
  }
  slices.cut_in();
  for (auto& [track, mark] : counters_before_cut_) {
    mark.time = output.now;
    output.activity.marks.push_back(mark);
  }
}

}  // namespace tracebraid::meaning
