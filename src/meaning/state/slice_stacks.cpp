#include "meaning/state/slice_stacks.hpp"

#include <algorithm>
#include <cassert>

namespace tracebraid::meaning {
namespace {

/// Perfetto refuses more than 512 levels on a track, so the marks of deeper ones go on another.
constexpr std::uint32_t levels_on_a_track = 500;

SliceEdge without_event(SliceEdge edge) {
  edge.event = {};
  return edge;
}

std::uint64_t time_between(Time begin, Time end) {
  return static_cast<std::uint64_t>(std::max(begin, end)) - static_cast<std::uint64_t>(begin);
}

}  // namespace

SliceStacks::Open* SliceStacks::Stack::parent_of(std::size_t index) {
  const std::span<Open> around = open().first(index);
  const auto found =
      std::find_if(around.rbegin(), around.rend(), [](const Open& slice) { return !slice.aside; });
  return found != around.rend() ? &*found : nullptr;
}

std::uint64_t SliceStacks::Stack::paused_until(Time time) const {
  return paused_total + (paused_since ? time_between(*paused_since, time) : 0);
}

void SliceStacks::Stack::remove(std::size_t index) {
  slices.erase(slices.begin() + static_cast<std::ptrdiff_t>(given_up + index));
  if (slices.size() == given_up) {
    slices.clear();
    given_up = 0;
    nested = 0;
  }
}

SliceStacks::Stack& SliceStacks::stack_of(TrackId track) {
  assert(track < output_.tracks.size());
  if (track >= stacks_.size()) {
    stacks_.resize(track + 1);
  }
  return stacks_[track];
}

SliceId SliceStacks::begin(TrackId track, NameId name, const SliceKey& key, const SliceEdge& edge,
                           const Notes* notes) {
  const bool wants_event = output_.wants.marks || output_.wants.slice_events;
  push(track, {.id = next_id_,
               .name = name,
               .key = key,
               .edge = wants_event ? edge : without_event(edge),
               .type = edge.event.row != nullptr ? edge.event.row->type : nullptr,
               .notes = notes});
  return next_id_++;
}

void SliceStacks::push(TrackId track, Open slice) {
  Stack& stack = stack_of(track);
  if (stack.open().size() == most_open) [[unlikely]] {
    give_up_oldest(track);
  }
  if (Open* outer = stack.nested != 0 ? stack.parent_of(stack.open().size()) : nullptr;
      outer != nullptr && outer->edge.time == slice.edge.time &&
      !(outer->key.id_is_end && slice.key.id_is_end)) {
    mark_begins_around(stack, stack.open().size(), slice.edge.time);
    mark_begin(outer->marked_on, *outer);
  }
  slice.marked_on = track;
  if (stack.nested >= levels_on_a_track && output_.wants.marks) [[unlikely]] {
    constexpr std::size_t most_tracks = most_open / levels_on_a_track + 2;
    const std::size_t band = (stack.nested / levels_on_a_track - 1) % most_tracks;
    if (band == stack.deeper.size()) {
      stack.deeper.push_back(add_sibling(track, "Deeper"));
    }
    slice.marked_on = stack.deeper[band];
  }
  slice.paused_before = stack.paused_until(slice.edge.time);
  const auto lies_inside = [&](const Open& other) {
    return slice.key.id_is_end && other.key.id_is_end && !other.marked && !other.aside &&
           other.edge.time == slice.edge.time && other.key.id < slice.key.id;
  };
  const auto place = std::find_if_not(stack.slices.rbegin(), stack.slices.rend(), lies_inside);
  stack.slices.insert(place.base(), std::move(slice));
  ++stack.nested;
  if (!std::exchange(stack.touched, true)) {
    touched_.push_back(track);
  }
  if (!std::exchange(stack.listed, true)) {
    occupied_.push_back(track);
  }
}

SliceId SliceStacks::instant(TrackId track, NameId name, const SliceEdge& edge) {
  Open slice{.id = next_id_++, .name = name, .edge = edge};
  mark_begin(track, slice, Mark::Kind::instant);
  if (output_.wants.slices && output_.showing) {
    Stack& stack = stack_of(track);
    Open* parent = stack.parent_of(stack.open().size());
    Slice& row = output_.activity.slices.emplace_back(
        Slice{{edge.source, edge.time, edge.time, edge.error}, slice.id, no_slice, track, name});
    row.depth = stack.nested;
    row.begin_event = edge.event;
    if (parent != nullptr) {
      row.parent = parent->id;
      parent->has_children = true;
    }
  }
  return slice.id;
}

SliceId SliceStacks::end(TrackId track, const SliceKey& key, const SliceEdge& edge) {
  const std::optional<std::size_t> index = find(track, key);
  return index ? close(track, *index, edge, Ending::ended) : no_slice;
}

SliceId SliceStacks::unwind(TrackId track, const SliceKey& key, const SliceEdge& edge) {
  const std::optional<std::size_t> index = find(track, key);
  if (!index) {
    return no_slice;
  }
  for (std::size_t inner = depth(track) - 1; inner > *index; --inner) {
    if (stacks_[track].open()[inner].key.family == key.family) {
      close(track, inner, without_event(edge), Ending::ended);
    }
  }
  return close(track, *index, edge, Ending::ended);
}

SliceId SliceStacks::leave(TrackId track, const SliceKey& key, const SliceEdge& edge) {
  const std::optional<std::size_t> index = find(track, key);
  if (!index) {
    return no_slice;
  }
  for (std::size_t inner = depth(track) - 1; inner > *index; --inner) {
    drop(track, inner);
  }
  return close(track, *index, edge, Ending::ended);
}

void SliceStacks::end_due(TrackId track, std::uint64_t reading, const SliceEdge& edge) {
  while (depth(track) != 0 && stacks_[track].slices.back().key.id_is_end &&
         stacks_[track].slices.back().key.id <= reading) {
    close(track, depth(track) - 1, edge, Ending::ended);
  }
}

void SliceStacks::end_down_to(TrackId track, std::size_t depth_left, const SliceEdge& edge) {
  while (depth(track) > depth_left) {
    const std::size_t index = depth(track) - 1;
    close(track, index, index == depth_left ? edge : without_event(edge), Ending::ended);
  }
}

void SliceStacks::abandon(TrackId track, std::optional<NameId> family) {
  for (std::size_t index = depth(track); index-- > 0;) {
    if (!family || stacks_[track].open()[index].key.family == *family) {
      drop(track, index);
    }
  }
}

bool SliceStacks::move_innermost(TrackId from, TrackId to) {
  if (depth(from) == 0 || stacks_[from].slices.back().marked) {
    return false;
  }
  Stack& stack = stacks_[from];
  Open slice = std::move(stack.slices.back());
  stack.nested -= std::exchange(slice.aside, false) ? 0 : 1;
  stack.remove(depth(from) - 1);
  push(to, std::move(slice));
  return true;
}

void SliceStacks::retire(TrackId track) {
  while (depth(track) != 0) {
    const std::size_t index = depth(track) - 1;
    if (const Open& slice = stacks_[track].open()[index]; slice.aside && !slice.key.is_certain) {
      drop(track, index);
    } else {
      close(track, index, {.time = output_.now.time}, Ending::never);
    }
  }
  if (track < stacks_.size()) {
    stacks_[track].slices.shrink_to_fit();
  }
}

void SliceStacks::lose(std::uint32_t source, std::uint32_t stream) {
  std::erase_if(occupied_, [&](TrackId track) {
    // An end without an id that was meant for a slice that is cut would close the next one out.
    std::optional<NameId> unsure;
    for (std::size_t index = depth(track); index-- > 0;) {
      const Open& slice = stacks_[track].open()[index];
      const bool is_of_stream = slice.edge.source == source && slice.edge.stream == stream;
      if ((is_of_stream || slice.key.family == unsure) && !slice.key.outlives_loss) {
        unsure = slice.key.id ? unsure : slice.key.family;
        close(track, index, {.time = output_.now.time, .error = no_bound}, Ending::lost);
      }
    }
    stacks_[track].listed = depth(track) != 0;
    return depth(track) == 0;
  });
}

void SliceStacks::set_paused(TrackId track, bool paused) {
  if (output_.wants.stack_switches && track != no_track) {
    output_.activity.stack_switches.push_back({track, paused});
  }
  if (output_.wants.slices && track < stacks_.size()) {
    Stack& stack = stacks_[track];
    stack.paused_total = stack.paused_until(output_.now.time);
    stack.paused_since = paused ? std::optional(output_.now.time) : std::nullopt;
  }
}

void SliceStacks::keep_events() {
  std::vector<Open*> held;
  for (const TrackId track : touched_) {
    stacks_[track].touched = false;
    for (Open& slice : stacks_[track].open()) {
      const bool is_needed = !slice.marked || output_.wants.slice_events;
      if (is_needed && !slice.copy && slice.edge.event.row != nullptr) {
        held.push_back(&slice);
      }
    }
  }
  touched_.clear();
  if (held.empty()) {
    return;
  }
  gathered_.clear();
  for (const Open* slice : held) {
    gathered_.add_copy(*slice->edge.event.row, *slice->edge.event.batch);
  }
  // It may live long, so it gets none of the spare room that growing leaves.
  const auto copy = std::make_shared<Batch>();
  copy->rows.append(gathered_.rows.data(), gathered_.rows.size());
  copy->slots.append(gathered_.slots.data(), gathered_.slots.size());
  copy->bytes.append(gathered_.bytes.data(), gathered_.bytes.size());
  copy->source = gathered_.source;
  for (std::size_t index = 0; index < held.size(); ++index) {
    held[index]->edge.event = {&copy->rows[index], copy.get()};
    held[index]->copy = copy;
  }
}

void SliceStacks::cut_in() {
  for (Stack& stack : stacks_) {
    Open* outer = nullptr;
    for (Open& slice : stack.open()) {
      slice.edge.time = output_.now.time;
      slice.paused_before = stack.paused_until(output_.now.time);
      if (slice.aside) {
        continue;
      }
      if (outer != nullptr) {
        mark_begin(outer->marked_on, *outer);
      }
      outer = &slice;
    }
  }
}

void SliceStacks::cut_out() {
  for (TrackId track = 0; track < stacks_.size(); ++track) {
    end_down_to(track, 0, {.time = output_.now.time});
  }
}

void SliceStacks::finish() {
  for (TrackId track = 0; track < stacks_.size(); ++track) {
    retire(track);
  }
}

void SliceStacks::keep(Keeper& keeper) { keeper(stacks_, touched_, occupied_, next_id_, excess_); }

std::optional<std::size_t> SliceStacks::find(TrackId track, const SliceKey& key) const {
  for (std::size_t index = depth(track); index-- > 0;) {
    const SliceKey& open = stacks_[track].open()[index].key;
    if (open.family == key.family && (!open.id || !key.id || *open.id == *key.id)) {
      return index;
    }
  }
  return std::nullopt;
}

SliceId SliceStacks::close(TrackId track, std::size_t index, const SliceEdge& edge, Ending ending) {
  Stack& stack = stacks_[track];
  Open& slice = stack.open()[index];
  if (!slice.aside) {
    for (std::size_t inner = stack.open().size() - 1; inner > index; --inner) {
      set_aside(track, stack.open()[inner], edge);
    }
    --stack.nested;
    mark_begins_around(stack, index, slice.edge.time);
  }
  if (output_.showing) {
    const TrackId lane = slice.aside ? lane_for(track, slice.edge.time, edge.time) : no_track;
    mark_begin(slice.aside ? lane : slice.marked_on, slice);
    if (ending != Ending::never) {
      mark_end(slice.aside ? lane : slice.marked_on, slice, edge);
    }
    record(track, slice.aside ? lane : track, index, ending == Ending::ended ? &edge : nullptr);
  }
  const SliceId id = slice.id;
  stack.remove(index);
  return id;
}

void SliceStacks::record(TrackId track, TrackId place, std::size_t index, const SliceEdge* end) {
  if (!output_.wants.slices || !output_.showing) {
    return;
  }
  Stack& stack = stacks_[track];
  const Open& slice = stack.open()[index];
  Open* parent = slice.aside ? nullptr : stack.parent_of(index);
  Slice& row = output_.activity.slices.emplace_back(
      Slice{{.source = slice.edge.source, .begin = slice.edge.time, .error = slice.edge.error},
            slice.id,
            parent != nullptr ? parent->id : no_slice,
            place,
            slice.name,
            slice.aside ? 0 : stack.nested});
  if (output_.wants.slice_events) {
    row.begin_event = slice.edge.event;
    row.end_event = end != nullptr ? end->event : EventRef{};
    row.notes = slice.notes;
    if (slice.copy) {
      output_.activity.batches.push_back(slice.copy);
    }
  }

  // A slice with no end hands on its children, which are no less part of its parent's time.
  std::uint64_t duration = slice.children;
  std::uint64_t active = slice.active_children;
  if (end != nullptr) {
    duration = time_between(slice.edge.time, end->time);
    active = duration - (stack.paused_until(end->time) - slice.paused_before);
    row.end = std::max(end->time, slice.edge.time);
    row.error = wider(slice.edge.error, end->error);
    row.active = static_cast<std::int64_t>(active);
    row.self_active = static_cast<std::int64_t>(active - slice.active_children);
    row.self = slice.key.is_traced_call ? row.self_active
                                        : static_cast<std::int64_t>(duration - slice.children);
  }
  if (parent != nullptr) {
    parent->has_children = true;
    parent->children += duration;
    parent->active_children += active;
  }
}

void SliceStacks::set_aside(TrackId track, Open& slice, const SliceEdge& edge) {
  if (std::exchange(slice.aside, true)) {
    return;
  }
  --stacks_[track].nested;
  if (slice.marked) {
    mark_end(slice.marked_on, slice, without_event(edge));
    slice.marked = false;
    slice.edge.time = edge.time;
    slice.edge.event = {};
  }
}

void SliceStacks::drop(TrackId track, std::size_t index) {
  Stack& stack = stacks_[track];
  Open& slice = stack.open()[index];
  if (slice.marked) {
    close(track, index, {.time = output_.now.time, .error = no_bound}, Ending::lost);
    return;
  }
  stack.nested -= slice.aside ? 0 : 1;
  if (slice.has_children) {
    record(track, track, index, nullptr);  // They name it as their parent.
  }
  mark_as_instant(slice);
  stack.remove(index);
}

// Those above it keep their depth, so `nested` stays.
void SliceStacks::give_up_oldest(TrackId track) {
  Stack& stack = stacks_[track];
  Open& oldest = stack.open().front();
  excess_.track = excess_.slices++ == 0 ? track : excess_.track;

  const std::uint32_t nested = stack.nested;
  stack.nested = nested > most_open ? nested - static_cast<std::uint32_t>(most_open) : 0;
  record(track, track, 0, nullptr);
  stack.nested = nested;
  mark_as_instant(oldest);
  oldest = {};
  if (++stack.given_up == most_open) {
    stack.slices.erase(stack.slices.begin(), stack.slices.begin() + most_open);
    stack.given_up = 0;
  }
}

TrackId SliceStacks::add_sibling(TrackId track, std::string_view name_below_thread) {
  // Perfetto's viewer shows siblings of one name as one track.
  const Track home = output_.tracks[track];
  return home.kind == Track::Kind::plain
             ? output_.add_track(home)
             : output_.add_child(track, output_.names.intern(name_below_thread));
}

TrackId SliceStacks::lane_for(TrackId track, Time begin, Time end) {
  std::vector<Lane>& lanes = stacks_[track].lanes;
  auto lane = std::ranges::find_if(lanes, [&](const Lane& one) { return one.busy_until <= begin; });
  if (lane == lanes.end()) {
    lane = lanes.insert(lanes.end(), {add_sibling(track, "Overlapping"), end});
  }
  lane->busy_until = end;
  return lane->track;
}

/// Slices that know their ends hold their begins, as a longer one may yet go around them.
void SliceStacks::mark_begins_around(Stack& stack, std::size_t index, Time time) {
  const std::span<Open> open = stack.open();
  std::size_t outermost = index;
  while (outermost != 0 && open[outermost - 1].key.id_is_end && !open[outermost - 1].marked &&
         open[outermost - 1].edge.time == time && output_.wants.marks) {
    --outermost;
  }
  for (Open& slice : open.subspan(outermost, index - outermost)) {
    if (!slice.aside) {
      mark_begin(slice.marked_on, slice);
    }
  }
}

void SliceStacks::mark_as_instant(Open& slice) {
  // A begin that a cut has moved is no event of the window.
  if (!slice.marked && slice.edge.event.row != nullptr &&
      slice.edge.event.row->time == slice.edge.time) {
    slice.name = output_.names.intern(slice.type->name);
    mark_begin(slice.marked_on, slice, Mark::Kind::instant);
  }
}

void SliceStacks::mark_begin(TrackId track, Open& slice, Mark::Kind kind) {
  if (slice.marked || !output_.showing || !output_.wants.marks) {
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
    output_.activity.batches.push_back(output_.wants.slice_events ? slice.copy
                                                                  : std::move(slice.copy));
  }
}

void SliceStacks::mark_end(TrackId track, const Open& slice, const SliceEdge& edge) {
  if (output_.wants.marks) {
    output_.activity.marks.push_back({.kind = Mark::Kind::end,
                                      .track = track,
                                      .name = slice.name,
                                      .source = slice.edge.source,
                                      .time = std::max(edge.time, slice.edge.time),
                                      .error = edge.error,
                                      .event = edge.event,
                                      .begin_type = slice.type});
  }
}

}  // namespace tracebraid::meaning
