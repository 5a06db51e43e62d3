#include "meaning/state/slice_stacks.hpp"

#include <algorithm>

namespace tracebraid::meaning {
namespace {

/// Perfetto refuses more than 512 levels. Deeper slices go on lanes.
constexpr std::uint16_t most_nested = 500;
/// Beyond this, the oldest slices on lanes are taken to have lost their end.
constexpr std::size_t most_open = 8192;

SliceEdge without_event(SliceEdge edge) {
  edge.event = {};
  return edge;
}

}  // namespace

void SliceStacks::begin(TrackId track, NameId name, const SliceKey& key, const SliceEdge& edge,
                        const Notes* notes) {
  if (track >= stacks_.size()) {
    stacks_.resize(track + 1);
  }
  Stack& stack = stacks_[track];
  if (stack.open.size() == most_open) {
    drop_oldest_aside(track);
  }
  const bool aside = stack.nested == most_nested;
  if (!aside && stack.nested != 0) {
    Open& outer = *std::find_if(stack.open.rbegin(), stack.open.rend(),
                                [](const Open& slice) { return !slice.aside; });
    if (outer.edge.time == edge.time) {
      mark_begin(track, outer);
    }
  }
  const EventClass* type = edge.event.row != nullptr ? edge.event.row->type : nullptr;
  stack.open.push_back(
      {.name = name, .key = key, .edge = edge, .type = type, .notes = notes, .aside = aside});
  if (!aside) {
    ++stack.nested;
  }
  if (!stack.touched) {
    stack.touched = true;
    touched_.push_back(track);
  }
}

bool SliceStacks::end(TrackId track, const SliceKey& key, const SliceEdge& edge) {
  const std::optional<std::size_t> index = find(track, key);
  if (index) {
    close(track, *index, edge, Mark::Kind::end);
  }
  return index.has_value();
}

bool SliceStacks::unwind(TrackId track, const SliceKey& key, const SliceEdge& edge) {
  const std::optional<std::size_t> index = find(track, key);
  if (!index) {
    return false;
  }
  const std::vector<Open>& open = stacks_[track].open;
  for (std::size_t inner = open.size() - 1; inner > *index; --inner) {
    if (open[inner].key.family == key.family) {
      close(track, inner, without_event(edge), Mark::Kind::end);
    }
  }
  close(track, *index, edge, Mark::Kind::end);
  return true;
}

void SliceStacks::end_down_to(TrackId track, std::size_t depth_left, const SliceEdge& edge) {
  while (depth(track) > depth_left) {
    const std::size_t index = depth(track) - 1;
    close(track, index, index == depth_left ? edge : without_event(edge), Mark::Kind::end);
  }
}

void SliceStacks::abandon(TrackId track, std::optional<NameId> family) {
  for (std::size_t index = depth(track); index-- > 0;) {
    if (!family || stacks_[track].open[index].key.family == *family) {
      drop(track, index);
    }
  }
}

bool SliceStacks::move_innermost(TrackId from, TrackId to) {
  if (depth(from) == 0 || stacks_[from].open.back().marked) {
    return false;
  }
  Open slice = std::move(stacks_[from].open.back());
  stacks_[from].open.pop_back();
  if (!slice.aside) {
    --stacks_[from].nested;
  }
  begin(to, slice.name, slice.key, slice.edge, slice.notes);
  stacks_[to].open.back().copy = std::move(slice.copy);
  return true;
}

void SliceStacks::retire(TrackId track) {
  while (depth(track) != 0) {
    const std::size_t index = depth(track) - 1;
    if (stacks_[track].open[index].aside) {
      drop(track, index);
    } else {
      close(track, index, {.time = output_.now}, Mark::Kind::unfinished);
    }
  }
  if (track < stacks_.size()) {
    stacks_[track].open.shrink_to_fit();
  }
}

void SliceStacks::keep_events() {
  std::vector<Open*> held;
  for (const TrackId track : touched_) {
    stacks_[track].touched = false;
    for (Open& slice : stacks_[track].open) {
      if (!slice.marked && !slice.copy && slice.edge.event.row != nullptr) {
        held.push_back(&slice);
      }
    }
  }
  touched_.clear();
  if (held.empty()) {
    return;
  }
  const auto copy = std::make_shared<Batch>();
  for (const Open* slice : held) {
    copy->add_copy(*slice->edge.event.row, *slice->edge.event.batch);
  }
  for (std::size_t index = 0; index < held.size(); ++index) {
    held[index]->edge.event = {&copy->rows[index], copy.get()};
    held[index]->copy = copy;
  }
}

void SliceStacks::cut_in() {
  for (TrackId track = 0; track < stacks_.size(); ++track) {
    Open* outer = nullptr;
    for (Open& slice : stacks_[track].open) {
      slice.edge.time = output_.now;
      if (slice.aside) {
        continue;
      }
      if (outer != nullptr) {
        mark_begin(track, *outer);
      }
      outer = &slice;
    }
  }
}

void SliceStacks::cut_out() {
  for (TrackId track = 0; track < stacks_.size(); ++track) {
    end_down_to(track, 0, {.time = output_.now});
  }
}

void SliceStacks::finish() {
  for (TrackId track = 0; track < stacks_.size(); ++track) {
    retire(track);
  }
}

std::optional<std::size_t> SliceStacks::find(TrackId track, const SliceKey& key) const {
  for (std::size_t index = depth(track); index-- > 0;) {
    const SliceKey& open = stacks_[track].open[index].key;
    if (open.family == key.family && (!open.id || !key.id || *open.id == *key.id)) {
      return index;
    }
  }
  return std::nullopt;
}

void SliceStacks::close(TrackId track, std::size_t index, const SliceEdge& edge, Mark::Kind kind) {
  Stack& stack = stacks_[track];
  Open& slice = stack.open[index];
  if (!slice.aside) {
    for (std::size_t inner = stack.open.size() - 1; inner > index; --inner) {
      set_aside(track, stack.open[inner], edge);
    }
    --stack.nested;
  }
  if (output_.showing) {
    const TrackId place = slice.aside ? lane_for(track, slice.edge.time, edge.time) : track;
    mark_begin(place, slice);
    mark_end(place, slice, edge, kind, slice.aside ? 0 : stack.nested);
  }
  stack.open.erase(stack.open.begin() + static_cast<std::ptrdiff_t>(index));
}

void SliceStacks::set_aside(TrackId track, Open& slice, const SliceEdge& edge) {
  if (slice.aside) {
    return;
  }
  slice.aside = true;
  const std::uint16_t level = --stacks_[track].nested;
  if (slice.marked) {
    mark_end(track, slice, without_event(edge), Mark::Kind::end, level);
    slice.marked = false;
    slice.edge.time = edge.time;
    slice.edge.event = {};
  }
}

void SliceStacks::drop(TrackId track, std::size_t index) {
  Stack& stack = stacks_[track];
  Open& slice = stack.open[index];
  if (slice.marked) {
    close(track, index, {.time = output_.now}, Mark::Kind::end);
    return;
  }
  if (!slice.aside) {
    --stack.nested;
  }
  if (slice.edge.event.row != nullptr && slice.edge.event.row->time == slice.edge.time) {
    slice.name = output_.names.intern(slice.type->name);
    mark_begin(track, slice, Mark::Kind::instant);
  }
  stack.open.erase(stack.open.begin() + static_cast<std::ptrdiff_t>(index));
}

void SliceStacks::drop_oldest_aside(TrackId track) {
  for (std::size_t index = most_open / 2; index-- > 0;) {
    if (stacks_[track].open[index].aside) {
      drop(track, index);
    }
  }
}

TrackId SliceStacks::lane_for(TrackId track, Time begin, Time end) {
  std::vector<Lane>& lanes = stacks_[track].lanes;
  auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.busy_until <= begin; });
  if (lane == lanes.end()) {
    // Perfetto's viewer shows siblings of one name as one track.
    const Track home = output_.tracks[track];
    const TrackId added = home.kind == Track::Kind::thread
                              ? output_.add_child(track, output_.names.intern("Overlapping"))
                              : output_.add_track(home);
    lane = lanes.insert(lanes.end(), {added, end});
  }
  lane->busy_until = end;
  return lane->track;
}

void SliceStacks::mark_begin(TrackId track, Open& slice, Mark::Kind kind) {
  if (slice.marked || !output_.showing) {
    return;
  }
  slice.marked = true;
  output_.activity.marks.push_back({.kind = kind,
                                    .track = track,
                                    .name = slice.name,
                                    .source = slice.edge.source,
                                    .time = slice.edge.time,
                                    .error = slice.edge.error,
                                    .event = slice.edge.event,
                                    .notes = slice.notes});
  if (slice.copy) {
    output_.activity.batches.push_back(std::move(slice.copy));
  }
}

void SliceStacks::mark_end(TrackId track, const Open& slice, const SliceEdge& edge, Mark::Kind kind,
                           std::uint16_t level) {
  output_.activity.marks.push_back({.kind = kind,
                                    .depth = level,
                                    .track = track,
                                    .name = slice.name,
                                    .source = slice.edge.source,
                                    .time = std::max(edge.time, slice.edge.time),
                                    .error = edge.error,
                                    .event = edge.event,
                                    .begin = slice.edge.time,
                                    .begin_error = slice.edge.error,
                                    .begin_type = slice.type});
}

}  // namespace tracebraid::meaning
