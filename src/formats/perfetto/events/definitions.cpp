#include "formats/perfetto/events/definitions.hpp"

namespace tracebraid::perfetto::events {

using meaning::Mark;
using meaning::Track;

Definitions::Definitions(const Braid& braid, const Layout& layout,
                         meaning::Interpreter& interpreter)
    : layout_(layout),
      tracks_(interpreter.tracks()),
      names_(interpreter.names()),
      plans_(names_),
      sequences_(layout.machines.size()) {
  for (const auto& source : braid.sources()) {
    categories_.push_back(names_.intern(source->description.name));
  }
}

Prepared Definitions::prepare(const Mark& mark, ProtoWriter& out) {
  const Track& track = tracks_[mark.track];
  const Prepared prepared{&plans_.plan_for(mark), categories_[mark.source], machine_of(track),
                          track.thread != meaning::no_thread};
  if (mark.track >= described_.size() || !described_[mark.track]) [[unlikely]] {
    describe(mark.track, out);
  }
  if (mark.kind == Mark::Kind::instant || mark.kind == Mark::Kind::begin) {
    intern(Table::categories, prepared.category, prepared.machine, out);
    intern(Table::event_names, mark.name, prepared.machine, out);
  }
  if (prepared.plan->interned_on != prepared.machine) [[unlikely]] {
    prepared.plan->interned_on = prepared.machine;
    for (const AnnotationPlan::Item& item : prepared.plan->items) {
      intern(Table::annotation_names, item.name, prepared.machine, out);
      if (item.label_name != 0) {
        intern(Table::annotation_names, item.label_name, prepared.machine, out);
      }
    }
  }
  if (mark.error != 0) {
    intern(Table::annotation_names, prepared.plan->error_name, prepared.machine, out);
  }
  return prepared;
}

std::uint32_t Definitions::machine_of(const Track& track) const {
  return track.in_process ? layout_.machine_by_host[track.machine] : 0;
}

// It recurses once for each ancestor, and a track has four at most.
void Definitions::describe(meaning::TrackId id, ProtoWriter& out) {
  described_.resize(tracks_.size());
  if (id == meaning::no_track || described_[id]) {
    return;
  }
  described_[id] = true;
  const Track& track = tracks_[id];
  describe(track.parent, out);

  const std::uint32_t machine = machine_of(track);
  write_packet(out, layout_, machine, track.since, [&] {
    if (!std::exchange(sequences_[machine].started, true)) {
      out.number(packet::sequence_flags, packet::state_cleared);
    }
    out.message(packet::track_descriptor, [&] {
      out.number(1, track_uuid(layout_, id));
      if (track.kind == Track::Kind::thread) {
        out.message(4, [&] {  // thread
          out.signed_number(1, track.pid);
          out.signed_number(2, track.tid);
        });
        return;
      }
      if (track.kind == Track::Kind::process) {
        out.message(3, [&] { out.signed_number(1, track.pid); });  // process
        return;
      }
      out.bytes(2, names_[track.name]);
      if (track.parent != meaning::no_track) {
        out.number(5, track_uuid(layout_, track.parent));
      }
      if (track.kind == Track::Kind::counter) {
        out.bytes(8, {});  // counter
      } else if (track.kind == Track::Kind::group) {
        out.number(11, 1);  // child_ordering: by name
      }
    });
  });
}

void Definitions::write_interned(Table table, meaning::NameId name, std::uint32_t machine,
                                 ProtoWriter& out) {
  std::vector<std::uint8_t>& interned = sequences_[machine].interned;
  interned.resize(names_.size());
  interned[name] |= bit(table);
  write_packet(out, layout_, machine, no_time, [&] {
    out.number(packet::sequence_flags, packet::needs_state);
    out.message(packet::interned_data, [&] {
      out.message(static_cast<std::uint32_t>(table), [&] {
        out.number(1, interned_id(name));
        out.bytes(2, names_[name]);
      });
    });
  });
}

}  // namespace tracebraid::perfetto::events
