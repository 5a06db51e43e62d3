// Perfetto's track events, which say themselves what they are.

#include <algorithm>
#include <map>
#include <tuple>

#include "meaning/vocabulary.hpp"

namespace tracebraid::meaning {
namespace {

class PerfettoTracks final : public Vocabulary {
public:
  using Vocabulary::Vocabulary;

  bool bind(const Candidate& candidate, std::vector<Handler>& handlers) override {
    if (candidate.source.format != "perfetto") {
      return false;
    }
    const EventClass& type = candidate.type;
    TermSlots slots{};
    std::ranges::transform(field_names, slots.begin(),
                           [&](std::string_view name) { return context_slot(type, {name}); });
    if (slots[event_type] != no_slot) {
      handlers.push_back({[this](Occurrence& event) { act(event); }, slots, intern(type.name)});
    }
    return true;
  }

private:
  enum FieldIndex : std::uint8_t { event_type, uuid, track_name, pid, tid, async_id, phase };
  static constexpr std::string_view field_names[] = {"type", "track_uuid", "track", "pid",
                                                     "tid",  "async_id",   "phase"};

  void act(Occurrence& event) {
    const std::string_view type = event.text(event_type);
    if (type != "begin" && type != "end") {
      return;
    }
    // A legacy event of this phase has its own duration, so its end must find its own begin.
    const SliceKey key{event.text(phase) == "X" ? event.name : 0};
    if (type == "begin") {
      model().begin(event, track_of(event), event.name, key);
    } else {
      model().end(event, track_of(event), key);
    }
  }

  TrackId track_of(const Occurrence& event) {
    const bool is_async = event.has(async_id) && event.text(phase).find_first_of("BEX") != 0;
    Identity identity{event.stream.trace, event.number(uuid), event.number(pid), event.number(tid),
                      false};
    if (is_async) {
      identity = {event.stream.trace, 0, event.number(pid), event.number(async_id), true};
    }
    const auto [entry, is_new] = tracks_.try_emplace(identity);
    if (is_new) {
      const std::string_view name = event.text(track_name);
      entry->second = model().output.add_child(model().group_of(event.source),
                                               intern(name.empty() ? event.stream.name : name));
    }
    return entry->second;
  }

  /// The machine, the uuid, the process, and the thread or, if the last is set, the async id.
  using Identity = std::tuple<const Trace*, std::uint64_t, std::uint64_t, std::uint64_t, bool>;
  std::map<Identity, TrackId> tracks_;
};

}  // namespace

std::unique_ptr<Vocabulary> perfetto_vocabulary(Model& model) {
  return std::make_unique<PerfettoTracks>(model);
}

}  // namespace tracebraid::meaning
