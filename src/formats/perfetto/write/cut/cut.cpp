#include "formats/perfetto/write/cut/cut.hpp"

#include <algorithm>

#include "formats/perfetto/write/cut/kept_survey.hpp"
#include "formats/perfetto/write/rewriter.hpp"

namespace tracebraid::perfetto::relay {

using namespace reader;

Cut::Cut(const Relay& relay)
    : selection_(relay.braid().selection()), has_window_(selection_.window != TimeSpan{}) {
  if (has_window_ || relay.index().overflows_midway) {
    carry(relay);
  }
  if (!has_window_) {
    for (const ChunkIndex& chunk : relay.index().chunks) {
      chunks_.push_back({&chunk});
    }
    return;
  }
  chunks_ = chunks_that_stay(relay);
  needs_ = find_needs(relay);
  chunks_ = chunks_that_stay(relay);  // Now with the state that the others need.
}

void Cut::carry(const Relay& relay) {
  const TimeSpan window = selection_.window;
  Surroundings around = find_surroundings(relay, window);
  outline_ = std::move(around.outline);
  std::erase_if(outline_.lost_ends,
                [&](const auto& ends) { return !window.contains(ends.second[0].time); });

  using Event = std::pair<Time, Item>;
  std::set<Event, std::greater<>> before;
  std::set<Event> after;
  for (const Reach& reach : around.reaches) {
    if (reach.time < reach.as_far_as) {
      before.emplace(reach.time, reach.item);
    } else {
      after.emplace(reach.time, reach.item);
    }
  }
  Time edge = window.first;
  for (const auto& [time, item] : before) {
    edge = std::max(time + 1, edge) - 1;
    carried_.emplace(item, edge);
  }
  earliest_ = std::min(edge, window.last);
  edge = window.last;
  for (const auto& [time, item] : after) {
    edge = std::min(time - 1, edge) + 1;
    carried_.emplace(item, edge);
  }
}

bool Cut::carries(std::uint64_t position, std::uint64_t count) const {
  const auto event = carried_.lower_bound({position});
  const auto ends = outline_.lost_ends.lower_bound(position);
  return (event != carried_.end() && event->first.position - position < count) ||
         (ends != outline_.lost_ends.end() && ends->first - position < count);
}

std::vector<CutChunk> Cut::chunks_that_stay(const Relay& relay) const {
  std::vector<CutChunk> chunks;
  for (std::size_t number = 0; number < outline_.chunks.size(); ++number) {
    const ChunkIndex& chunk = relay.index().chunks[number];
    const ChunkOutline& outline = outline_.chunks[number];
    const auto descriptor = outline_.new_descriptors.lower_bound(chunk.first_packet);
    const bool describes = descriptor != outline_.new_descriptors.end() &&
                           *descriptor - chunk.first_packet < chunk.packets;
    if (selection_.window.overlaps(relay.span_of(chunk)) || outline.has_standing_bundles) {
      chunks.push_back({&chunk, true});
    } else if (selection_.window.overlaps(outline.samples) || outline.has_standing_packets ||
               carries(chunk.first_packet, chunk.packets) ||
               (needs_ && (describes || (outline.has_state && has_needed_state(chunk))))) {
      chunks.push_back({&chunk, false});
    }
  }
  return chunks;
}

bool Cut::has_needed_state(const ChunkIndex& chunk) const {
  return needs_ && std::ranges::any_of(chunk.sequences, [&](const auto& entry) {
           // From the state that the chunk begins in, to the last that begins in it.
           const std::uint32_t sequence = entry.first->index;
           return std::any_of(
               needs_->states.lower_bound({sequence, entry.second.cleared_at}),
               needs_->states.upper_bound({sequence, chunk.first_packet + chunk.packets}),
               [&](const auto& state) { return state.second >= chunk.first_packet; });
         });
}

/// Rewrites the chunks in which events stay, only to see what those refer to.
Needs Cut::find_needs(const Relay& relay) const {
  Workers& workers = relay.braid().workers();
  std::vector<Needs> by_lane(workers.size());
  std::vector<TextBuffer> unused(workers.size());
  workers.for_each(chunks_.size(), [&](std::size_t number, unsigned lane) {
    unused[lane].clear();
    Rewriter(relay, *this, chunks_[number], unused[lane], &by_lane[lane]).run();
  });
  Needs needs;
  for (Needs& part : by_lane) {
    needs.tracks.merge(part.tracks);
    for (const auto& [state, last] : part.states) {
      needs.states[state] = std::max(needs.states[state], last);
    }
  }
  for (TrackKey key : std::set(needs.tracks)) {
    const Recording& recording = relay.index().recordings[key.first];
    for (const Track* track = recording.track(key.second);
         track != nullptr && needs.tracks.emplace(key.first, track->parent).second;) {
      track = recording.track(track->parent);
    }
  }
  return needs;
}

bool Cut::needs_state(const Packet& packet) const {
  if (!needs_) {
    return true;
  }
  const auto last = needs_->states.find({packet.sequence->index, packet.state->cleared_at});
  return last != needs_->states.end() && packet.position <= last->second;
}

bool Cut::needs_track(const Packet& packet) const {
  if (!needs_) {
    return true;
  }
  const std::string_view descriptor = packet.envelope->payload;
  const bool is_thread = !bytes_in(descriptor, tag::track::thread).empty();
  if (is_thread && needs_state(packet)) {
    return true;  // It also tells whose sequence this is.
  }
  return outline_.new_descriptors.contains(packet.position) &&
         (is_thread || !bytes_in(descriptor, tag::track::process).empty() ||
          needs_->tracks.contains(
              {packet.sequence->recording, value_in(descriptor, tag::track::uuid)}));
}

}  // namespace tracebraid::perfetto::relay
