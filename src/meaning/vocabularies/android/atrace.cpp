// atrace: the slices and counters that programs write to the kernel's trace marker as text, and
// that vendors' drivers emit as events with the same parts.

#include <bit>
#include <charconv>

#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "meaning/vocabularies/all.hpp"
#include "meaning/vocabularies/linux/ftrace_vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

struct Marker {
  char phase = 0;
  std::int64_t pid = 0;
  std::string_view track;
  std::string_view name;
  std::string_view cookie;
  double value = 0;
};

/// Removes and returns what comes before the first bar.
std::string_view take_part(std::string_view& text) {
  const std::string_view part = text.substr(0, text.find('|'));
  text.remove_prefix(std::min(part.size() + 1, text.size()));
  return part;
}

/// B|pid|name       E|pid            I|pid|name            C|pid|name|value
/// S|pid|name|cookie                 F|pid|name|cookie
/// G|pid|track|name|cookie           H|pid|track|cookie    N|pid|track|name
std::optional<Marker> parse_marker(std::string_view text) {
  text = text.substr(0, text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  const std::string_view phase = take_part(text);
  const std::optional<std::uint64_t> pid = parse_unsigned(take_part(text));
  if (phase.size() != 1 || (!pid && phase != "E")) {
    return std::nullopt;
  }
  Marker marker{phase[0], static_cast<std::int32_t>(pid.value_or(0))};
  const std::size_t last_bar = text.rfind('|');
  switch (marker.phase) {
    case 'B':
    case 'E':
    case 'I': marker.name = text; return marker;
    case 'C': {
      marker.name = take_part(text);
      const std::string_view digits = take_part(text);
      const char* end = digits.data() + digits.size();
      const auto parsed = std::from_chars(digits.data(), end, marker.value);
      return parsed.ec == std::errc() && parsed.ptr == end ? std::optional(marker) : std::nullopt;
    }
    case 'N':
      marker.track = take_part(text);
      marker.name = text;
      return marker;
    case 'S':
    case 'F':
    case 'G':
    case 'H':
      if (last_bar == std::string_view::npos) {
        return std::nullopt;
      }
      marker.cookie = text.substr(last_bar + 1);
      marker.name = text.substr(0, last_bar);
      marker.track = phase == "S" || phase == "F" ? marker.name : take_part(marker.name);
      return marker;
    default: return std::nullopt;
  }
}

class Atrace final : public FtraceVocabulary {
public:
  explicit Atrace(Model& model) : FtraceVocabulary(model) {
    on("print *tracing_mark_write", &Atrace::take_text);
    on("*tracing_mark_write", &Atrace::take_driver_event);
    on("zero 0", &Atrace::take_flagged_event);
  }

private:
  struct Text : Fields {
    FieldSlot text = required("buf");
  };
  struct Parts : Fields {
    FieldSlot pid = optional("pid");
    FieldSlot name = optional("name|trace_name|func_name");
    FieldSlot value = optional("value");
  };
  struct DriverEvent : Parts {
    FieldSlot phase = optional("type|trace_type");
    FieldSlot is_begin = optional("trace_begin");
    FieldSlot either = needed(phase ? phase : is_begin);
  };
  struct FlaggedEvent : Parts {
    FieldSlot flags = required("flag");
  };

  void take_text(Occurrence& event, const Text& field) {
    const std::optional<Marker> marker = parse_marker(event.text(field.text));
    if (!marker) {
      return;
    }
    // A counter or an asynchronous slice may be written on behalf of another process.
    Thread* thread = Model::thread_of(event);
    if (thread != nullptr && thread->pid == 0 && (marker->phase == 'B' || marker->phase == 'I')) {
      event.machine().thread(thread->tid, marker->pid);
    }
    take(event, *marker);
  }

  void take_driver_event(Occurrence& event, const DriverEvent& field) {
    const std::string_view letter = event.text(field.phase);
    const char phase = letter.empty() ? static_cast<char>(event.number(field.phase)) : letter[0];
    const char edge = event.number(field.is_begin) != 0 ? 'B' : 'E';
    take_parts(event, field, phase != 0 ? phase : edge);
  }

  /// The form of Qualcomm's kernels has one bit for each phase.
  void take_flagged_event(Occurrence& event, const FlaggedEvent& field) {
    constexpr std::string_view phases = "BEC";
    const auto bit = static_cast<std::size_t>(std::countr_zero(event.number(field.flags)));
    if (bit < phases.size()) {
      take_parts(event, field, phases[bit]);
    }
  }

  void take_parts(Occurrence& event, const Parts& field, char phase) {
    take(event, {.phase = phase,
                 .pid = event.task_id(field.pid),
                 .name = event.text(field.name),
                 .value = event.real(field.value).value_or(0)});
  }

  void take(Occurrence& event, const Marker& marker) {
    switch (marker.phase) {
      case 'B': model().begin(event, thread_track(event), name_of(marker), {family_}); break;
      case 'E': model().end(event, thread_track(event), {family_}); break;
      case 'I': model().instant(event, thread_track(event), name_of(marker)); break;
      case 'C':
        model().count(event, model().counter_track(owner_track(event, marker), marker.name),
                      marker.value);
        event.drawn = true;
        break;
      default: take_async(event, marker);
    }
  }

  void take_async(Occurrence& event, const Marker& marker) {
    const bool is_named_track = marker.phase != 'S' && marker.phase != 'F';
    const NameId track_name = intern(marker.track);
    std::uint64_t key = hash_with(hash_with(family_, event.machine().id()), marker.pid);
    key = hash_with(hash_with(key, track_name), is_named_track ? 1 : 0);
    key = hash_with(key, std::hash<std::string_view>()(marker.cookie));

    AsyncTracks& tracks = model().async_tracks;
    const SliceKey slice{.family = family_, .outlives_loss = true};
    if (marker.phase == 'F' || marker.phase == 'H') {
      model().end(event, tracks.find(key), slice);
    } else if (!marker.track.empty()) {
      const TrackId track = tracks.acquire(key, owner_track(event, marker), track_name);
      if (marker.phase == 'N') {
        model().instant(event, track, name_of(marker));
      } else if (is_named_track || model().slices.depth(track) == 0) {
        // Android's wakelocks repeat their begin, and end once.
        model().begin(event, track, name_of(marker), slice);
      }
    }
    tracks.release(key);
  }

  /// A marker is written inside a system call, which must end here for the two to nest.
  TrackId thread_track(Occurrence& event) {
    const TrackId track = model().task_track(event);
    model().slices.end(track, {syscall_}, event.moment());
    return track;
  }

  TrackId owner_track(const Occurrence& event, const Marker& marker) {
    return marker.pid > 0 ? event.machine().process_track(marker.pid)
                          : model().machine_track(event);
  }

  [[nodiscard]] NameId name_of(const Marker& marker) const {
    return intern(marker.name.empty() ? "[empty slice name]" : marker.name);
  }

  NameId family_ = intern("atrace");
  NameId syscall_ = intern("system call");
};

}  // namespace

std::unique_ptr<Vocabulary> atrace_vocabulary(Model& model) {
  return std::make_unique<Atrace>(model);
}

}  // namespace tracebraid::meaning
