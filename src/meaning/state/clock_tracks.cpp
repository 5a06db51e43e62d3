#include "meaning/state/clock_tracks.hpp"

#include <algorithm>
#include <map>

namespace tracebraid::meaning {
namespace {

/// The readings of each clock that stamps events.
std::map<ClockIndex, ReadingSpan> readings_by_clock(const Source& source) {
  std::map<ClockIndex, ReadingSpan> spans;
  for (const Chunk& chunk : source.chunks({.values = false})) {
    for (const ReadingSpan& span : chunk.spans) {
      ReadingSpan& all = spans.try_emplace(span.clock, span).first->second;
      all = {span.clock, std::min(all.first, span.first), std::max(all.last, span.last)};
    }
  }
  spans.erase(no_clock);
  return spans;
}

void draw_bound(Model& model, std::uint32_t source, ReadingSpan span, TimeSpan window) {
  constexpr std::uint64_t samples = 1000;
  const std::string& clock = model.braid.sources()[source]->description.clocks[span.clock].name;
  const ClockMap& map = *model.braid.alignment().maps[source][span.clock];
  std::optional<std::int64_t> shown;
  for (std::uint64_t i = 0; i <= samples; ++i) {
    const auto way =
        static_cast<std::uint64_t>(Uint128{ticks(span.last) - ticks(span.first)} * i / samples);
    const Placement placed = map.place_one(Reading{ticks(span.first) + way});
    // A line that only ever says "none" says nothing.
    if (window.contains(placed.time) && shown.value_or(no_bound) != placed.error) {
      shown = placed.error;
      const TrackId track = model.output.child(
          model.group_of(source), "Clock " + clock + ": bound (ns)", Track::Kind::counter);
      model.output.activity.marks.push_back({.kind = Mark::Kind::counter,
                                             .track = track,
                                             .name = model.output.tracks[track].name,
                                             .source = source,
                                             .time = placed.time,
                                             .value = static_cast<double>(placed.error)});
    }
  }
}

void draw_change(Model& model, const ClockChange& told, TimeSpan window) {
  const ClockReport::Change& change = told.change;
  const std::string& clock =
      model.braid.sources()[told.source]->description.clocks[told.clock].name;
  // A stop may lie across the end of a change of rate, so they cannot share a track.
  const bool is_rate = change.kind == ClockReport::Change::Kind::rate;
  Mark mark{.kind = change.begin == change.end ? Mark::Kind::instant : Mark::Kind::begin,
            .track = model.output.child(model.group_of(told.source),
                                        "Clock " + clock + (is_rate ? ": rate" : "")),
            .name = model.output.names.intern(change.text),
            .source = told.source,
            .time = std::max(change.begin, window.first)};
  model.output.activity.marks.push_back(mark);
  if (mark.kind == Mark::Kind::begin) {
    mark.kind = Mark::Kind::end;
    mark.time = std::min(change.end, window.last);
    model.output.activity.marks.push_back(mark);
  }
}

}  // namespace

void draw_clock_story(Model& model, std::uint32_t source, TimeSpan window) {
  const std::vector<ClockChange>& story = model.braid.alignment().story;
  // Resets alone are plain from the events, and are marked among them.
  const auto is_news = [source](const ClockChange& told) {
    return told.source == source && told.change.kind != ClockReport::Change::Kind::reset;
  };
  if (std::ranges::none_of(story, is_news)) {
    return;
  }
  for (const ClockChange& told : story) {
    if (told.source == source && window.overlaps({told.change.begin, told.change.end})) {
      draw_change(model, told, window);
    }
  }
  for (const auto& [clock, span] : readings_by_clock(*model.braid.sources()[source])) {
    draw_bound(model, source, span, window);
  }
}

}  // namespace tracebraid::meaning
