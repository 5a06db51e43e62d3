// Track events, which say themselves what they are: their context has a `type`. Legacy ones also
// have the `phase` of Chrome's trace event format.
//
// An event lies on the track that its `track_uuid` names. Without one it lies on its thread, or, if
// it has an `async_id`, on a track of its process that is that operation's alone.

#include <charconv>
#include <set>

#include "base/bytes.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/track_event_flows.hpp"

namespace tracebraid::meaning {
namespace {

bool is_one_of(char phase, std::string_view phases) {
  return phases.find(phase) != std::string_view::npos;
}

/// Some programs write the numbers of their counters in quotes.
std::optional<double> number_in(const Occurrence& event, FieldSlot field) {
  const std::string_view text = event.text(field);
  const char* end = text.data() + text.size();
  double value = 0;
  const auto parsed = std::from_chars(text.data(), end, value);
  return parsed.ec == std::errc() && parsed.ptr == end ? value : event.real(field);
}

class TrackEvents final : public Vocabulary {
public:
  explicit TrackEvents(Model& model) : Vocabulary(model), flows_(model) {
    on("tracebraid:statement?thread", &TrackEvents::note_own_track, Then::go_on);
    on("*", &TrackEvents::take);
  }

  void keep(Keeper& keeper) override {
    flows_.keep(keeper);
    keeper(own_tracks_);
  }

private:
  struct OwnTrack : Fields {
    FieldSlot uuid = needed(context("track_uuid"));
  };
  struct Head : Fields {
    FieldSlot kind = needed(track_event_type(*this));
    FieldSlot uuid = context("track_uuid");
    FieldSlot track = context("track");
    FieldSlot phase = context("phase");
    FieldSlot category = context("category");
    FieldSlot async_id = context("async_id");
    FieldSlot is_local = context("local_id");
    FieldSlot scope = context("scope");
    FieldSlot duration = context("dur");
    FieldSlot value = payload("value");
    FieldSlot new_name = payload("name");
    TrackEventFlows::Slots flows{*this};
    std::vector<FieldSlot> extra_counters =
        uuid ? extra_counters_of(*this) : std::vector<FieldSlot>();
    /// What readers call an end that has no name of its own, and whose begin they do not know.
    bool is_nameless = event_name() == "end" || event_name() == "slice_end";
  };

  /// The values of other tracks that ride on an event, such as its thread's CPU time.
  static std::vector<FieldSlot> extra_counters_of(const Fields& fields) {
    std::vector<FieldSlot> slots;
    for (std::uint32_t index = 0; index < fields.type().fields.size(); ++index) {
      const Field& field = fields.type().fields[index];
      const bool is_number =
          field.type->kind == Kind::signed_integer || field.type->kind == Kind::real;
      if (is_number && (field.scope == Scope::payload
                            ? matches_any("thread_time thread_instruction_count", field.name)
                            : !matches_any("pid tid dur", field.name))) {
        slots.push_back({index});
      }
    }
    return slots;
  }

  void note_own_track(Occurrence& event, const OwnTrack& field) {
    own_tracks_.emplace(event.stream.trace, event.number(field.uuid));
  }

  void take(Occurrence& event, const Head& field) {
    const std::string_view type = event.text(field.kind);
    const std::string_view letters = event.text(field.phase);
    const char phase = letters.empty() ? '\0' : letters[0];
    // Unlike a kernel's, these events may have a thread 0. A declaration may have chosen another.
    if (event.thread == nullptr && event.where.tid) {
      event.thread = &event.machine().thread(event.signed_number(event.where.tid),
                                             event.signed_number(event.where.pid));
    }
    if (phase != 'X' || type != "end") {
      count_extras(event, field);
    }
    if (type == "counter") {
      phase == 'C' ? count_arguments(event, field) : count(event, field);
    } else if (phase == 'M') {
      rename(event, field);
    } else if (phase == '\0' || is_one_of(phase, "BEXiIRbenSTpFstf")) {
      draw(event, field, type, phase);
    }
  }

  void draw(Occurrence& event, const Head& field, std::string_view type, char phase) {
    if (event.drawn) {
      return;  // A declaration has made something else of it.
    }
    const std::optional<std::uint64_t> operation = operation_of(event, field, phase);
    if (!operation) {
      event.track = event.machine().track_of(*event.thread);
    } else if (type == "end") {
      event.track = model().async_tracks.find(*operation);
    } else {
      const std::string_view name = is_async(field, phase) ? "" : event.text(field.track);
      event.track = model().async_tracks.acquire(*operation, owner_track(event, field, phase),
                                                 name.empty() ? event.name : intern(name));
    }

    if (is_one_of(phase, "stf")) {
      flows_.take_flow_event(event, field.flows, phase, legacy_id(event, field, event.name));
    } else {
      draw_slice(event, field, type, phase);
      flows_.take_slice(event, field.flows, type != "end");
    }
    if (operation) {
      model().async_tracks.release(*operation);
    }
  }

  void draw_slice(Occurrence& event, const Head& field, std::string_view type, char phase) {
    if (type == "instant") {
      model().instant(event, event.track, event.name);
      return;
    }
    const std::uint64_t now = ticks(event.ref.row->reading);
    model().slices.end_due(event.track, now, event.moment());
    SliceKey key;
    if (phase == 'X' && field.duration) {
      const std::uint64_t end = now + (type == "end" ? 0 : event.number(field.duration));
      key = {.family = event.name, .id = end, .outlives_loss = true, .id_is_end = true};
      event.drawn = true;
    } else if (phase != '\0' && !field.is_nameless) {
      key = {.id = event.name, .is_certain = true};
    }
    type == "end" ? model().end(event, event.track, key)
                  : model().begin(event, event.track, event.name, key);
  }

  void count(Occurrence& event, const Head& field) {
    const std::string_view track = event.text(field.track);
    add_value(event, owner_track(event, field, '\0'),
              track.empty() ? model().output.names[event.name] : track, event.real(field.value));
    event.drawn = true;
  }

  /// Each argument of a legacy counter is a series of its process.
  void count_arguments(Occurrence& event, const Head& field) {
    std::string prefix(model().output.names[event.name]);
    prefix += field.async_id ? " id: " + event.label(field.async_id) + " " : " ";
    const std::vector<Field>& fields = event.ref.type().fields;
    for (std::uint32_t index = 0; index < fields.size(); ++index) {
      if (fields[index].scope == Scope::payload) {
        const std::optional<double> value = number_in(event, {index});
        add_value(event, process_track(event), prefix + fields[index].name, value);
        event.drawn = event.drawn || value;
      }
    }
  }

  void count_extras(Occurrence& event, const Head& field) {
    if (model().output.wants.counters || model().output.wants.marks) {
      for (const FieldSlot slot : field.extra_counters) {
        add_value(event, owner_track(event, field, '\0'), event.ref.type().fields[slot.index].name,
                  event.real(slot));
      }
    }
  }

  void add_value(Occurrence& event, TrackId owner, std::string_view name,
                 std::optional<double> value) {
    if (value) {
      model().count(event, model().counter_track(owner, name), *value);
    }
  }

  void rename(Occurrence& event, const Head& field) {
    const std::string_view what = model().output.names[event.name];
    if (what == "thread_name" && event.thread != nullptr) {
      event.machine().rename(*event.thread, event.text(field.new_name));
    } else if (what == "process_name" && event.where.pid) {
      event.machine().describe_process(event.signed_number(event.where.pid),
                                       event.text(field.new_name));
    }
  }

  static bool is_async(const Head& field, char phase) {
    return field.async_id && is_one_of(phase, "benSTpF");
  }

  /// 'g' or 'p' for an instant of the whole trace or of its process.
  static char scope_of_instant(const Occurrence& event, const Head& field, char phase) {
    const std::string_view scope = is_one_of(phase, "iI") ? event.text(field.scope) : "";
    return scope == "g" || scope == "p" ? scope[0] : '\0';
  }

  /// An id holds within its category and scope, and only a local one within its process.
  static std::uint64_t legacy_id(const Occurrence& event, const Head& field, NameId name) {
    std::uint64_t key = hash_with(event.trace_key(), name);
    for (const FieldSlot part : {field.async_id, field.category, field.scope}) {
      key = hash_with(key, event.key(part).value_or(0));
    }
    return field.is_local ? hash_with(key, event.context(event.where.pid)) : key;
  }

  /// What identifies the event's track. None for a thread's own.
  [[nodiscard]] std::optional<std::uint64_t> operation_of(const Occurrence& event,
                                                          const Head& field, char phase) const {
    if (is_async(field, phase)) {
      // The nestable phases share a track whatever their names.
      return legacy_id(event, field, is_one_of(phase, "ben") ? 0 : event.name);
    }
    const std::uint64_t uuid = event.number(field.uuid);
    const char scope = scope_of_instant(event, field, phase);
    if (event.thread != nullptr && scope == '\0' &&
        (uuid == 0 || !event.where.tid || own_tracks_.contains({event.stream.trace, uuid}))) {
      return std::nullopt;
    }
    return hash_with(hash_with(hash_with(event.trace_key(), event.context(event.where.pid)), uuid),
                     scope);
  }

  TrackId owner_track(Occurrence& event, const Head& field, char phase) {
    const char scope = scope_of_instant(event, field, phase);
    if (scope == 'g') {
      return model().machine_track(event);
    }
    return event.thread != nullptr && scope != 'p' && !is_async(field, phase)
               ? event.machine().track_of(*event.thread)
               : process_track(event);
  }

  TrackId process_track(const Occurrence& event) {
    return event.where.pid ? event.machine().process_track(event.signed_number(event.where.pid))
                           : model().machine_track(event);
  }

  TrackEventFlows flows_;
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
