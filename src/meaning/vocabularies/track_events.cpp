// Track events, which say themselves what they are: their context has a `type`.
//
// An event lies on the track that its `track_uuid` names. Without one it lies on its thread, or, if
// it has an `async_id`, on a track of its process that is that operation's alone.

#include <set>

#include "base/bytes.hpp"
#include "meaning/vocabularies/all.hpp"

namespace tracebraid::meaning {
namespace {

class TrackEvents final : public Vocabulary {
public:
  explicit TrackEvents(Model& model) : Vocabulary(model) {
    on("tracebraid:statement?thread", &TrackEvents::note_own_track, Then::go_on);
    on("*", &TrackEvents::take);
  }

private:
  struct OwnTrack : Fields {
    FieldSlot uuid = needed(context("track_uuid"));
  };
  struct Head : Fields {
    FieldSlot kind = needed(track_event_type(*this));
    FieldSlot uuid = context("track_uuid");
    FieldSlot track = context("track");
    FieldSlot async_id = context("async_id");
    FieldSlot phase = context("phase");
    FieldSlot value = payload("value");
  };

  void note_own_track(Occurrence& event, const OwnTrack& field) {
    own_tracks_.emplace(event.stream.trace, event.number(field.uuid));
  }

  void take(Occurrence& event, const Head& field) {
    const std::string_view type = event.text(field.kind);
    if (type == "counter") {
      count(event, field);
      return;
    }
    const std::optional<std::uint64_t> operation = operation_of(event, field);
    TrackId track = no_track;
    if (!operation) {
      track = event.machine().track_of(own_thread(event));
    } else if (type == "end") {
      track = model().async_tracks.find(*operation);
    } else {
      const std::string_view name = event.text(field.track);
      track = model().async_tracks.acquire(*operation, owner_track(event, field),
                                           name.empty() ? event.name : intern(name));
    }

    // A legacy event of this phase has its own duration, so its end must find its own begin.
    const bool is_whole = event.text(field.phase) == "X";
    const SliceKey key{is_whole ? event.name : 0, std::nullopt, is_whole};
    if (type == "begin") {
      model().begin(event, track, event.name, key);
    } else if (type == "end") {
      model().end(event, track, key);
    } else if (!event.drawn) {
      model().instant(event, track, event.name);
    }
    if (operation) {
      model().async_tracks.release(*operation);
    }
  }

  void count(Occurrence& event, const Head& field) {
    if (const std::optional<double> value = event.real(field.value)) {
      const std::string_view name = model().output.names[event.name];
      model().count(event, model().counter_track(owner_track(event, field), name), *value);
      event.drawn = true;
    }
  }

  static bool is_async(const Occurrence& event, const Head& field) {
    return field.async_id && event.text(field.phase).find_first_of("BEX") != 0;
  }

  /// What identifies the event's track. None for a thread's own.
  std::optional<std::uint64_t> operation_of(const Occurrence& event, const Head& field) const {
    const std::uint64_t uuid = event.number(field.uuid);
    const auto trace = reinterpret_cast<std::uintptr_t>(event.stream.trace);
    const std::uint64_t process = hash_with(trace, event.context(event.where.pid));
    if (is_async(event, field)) {
      return hash_with(hash_with(process, 1), *event.key(field.async_id));
    }
    if (event.where.tid && (uuid == 0 || own_tracks_.contains({event.stream.trace, uuid}))) {
      return std::nullopt;
    }
    return hash_with(hash_with(process, 2), uuid);
  }

  /// Unlike a kernel's, these events may have a thread 0.
  static Thread& own_thread(Occurrence& event) {
    event.thread = &event.machine().thread(event.signed_number(event.where.tid),
                                           event.signed_number(event.where.pid));
    return *event.thread;
  }

  TrackId owner_track(Occurrence& event, const Head& field) {
    if (event.where.tid && event.number(field.uuid) != 0 && !is_async(event, field)) {
      return event.machine().track_of(own_thread(event));
    }
    return event.where.pid ? event.machine().process_track(event.signed_number(event.where.pid))
                           : model().machine_track(event);
  }

  std::set<std::pair<const Trace*, std::uint64_t>> own_tracks_;
};

}  // namespace

FieldSlot track_event_type(const Fields& fields) {
  const FieldSlot type = fields.context("type");
  const FieldSlot track = fields.context("track_uuid|phase");
  return track && type && fields.type().fields[type.index].type->kind == Kind::text ? type
                                                                                    : FieldSlot{};
}

std::unique_ptr<Vocabulary> track_event_vocabulary(Model& model) {
  return std::make_unique<TrackEvents>(model);
}

}  // namespace tracebraid::meaning
