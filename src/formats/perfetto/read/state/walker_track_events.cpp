#include <algorithm>
#include <bit>

#include "base/bytes.hpp"
#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// Each distinct name costs an event class.
constexpr std::size_t most_event_names = 200'000;
constexpr std::uint64_t per_microsecond = 1000;

const std::string unnamed_end = "slice_end";
const std::string unnamed_event = "unnamed";
const std::string one_of_many_names = "track_event";

EventType type_of_number(std::uint64_t number) {
  switch (number) {
    case 1: return EventType::begin;
    case 2: return EventType::end;
    case 4: return EventType::counter;
    default: return EventType::instant;
  }
}

/// The letters are those of Chrome's JSON format.
EventType type_of_phase(char phase) {
  switch (phase) {
    case 'B':
    case 'X':
    case 'b':
    case 'S': return EventType::begin;
    case 'E':
    case 'e':
    case 'F': return EventType::end;
    case 'C': return EventType::counter;
    default: return EventType::instant;
  }
}

bool is_async_phase(char phase) {
  return std::string_view("benSTpF").find(phase) != std::string_view::npos;
}

std::uint64_t lane_of_track(const Packet& packet, std::uint64_t track) {
  return hash_with(packet.sequence->recording + 1, track);
}

void read_legacy_event(TrackEvent& event) {
  TrackEvent::Head& head = event.head;
  event.id_is_local = false;
  for (ProtoReader in(head.legacy); in.next();) {
    switch (in.tag()) {
      case tag::legacy::name_iid:
        head.name_iid = head.name_iid != 0 ? head.name_iid : in.value();
        break;
      case tag::legacy::phase: head.phase = static_cast<char>(in.value()); break;
      case tag::legacy::duration_us: event.duration = in.value() * per_microsecond; break;
      case tag::legacy::local_id: event.id_is_local = true; [[fallthrough]];
      case tag::legacy::unscoped_id:
      case tag::legacy::global_id: event.async_id = in.value(); break;
      case tag::legacy::pid: event.pid = static_cast<std::int32_t>(in.value()); break;
      case tag::legacy::tid: event.tid = static_cast<std::int32_t>(in.value()); break;
      default: break;
    }
  }
  if (head.phase != 0) {
    head.type = type_of_phase(head.phase);
  }
  if (head.phase != 'X' || head.stamp.clock == no_clock ||
      static_cast<std::int64_t>(event.duration.value_or(0)) < 0) {
    event.duration.reset();
  }
}

[[gnu::always_inline]] inline void add_counter_value(TrackEvent& event, std::uint64_t bits,
                                                     Wire wire, bool is_extra) {
  CounterValue& value = *event.counters.extend(1);
  value.track = 0;
  value.bits = bits;
  value.is_real = wire == Wire::fixed64;
  value.is_extra = is_extra;
}

/// Gives the values of one kind, in order, the tracks that the event or its defaults list.
void assign_counter_tracks(TrackEvent& event, std::string_view bytes, bool real,
                           const std::vector<std::uint64_t>& defaults, bool lists_tracks) {
  CounterValue* next = event.counters.begin();
  const auto assign = [&](std::uint64_t track) {
    next = std::find_if(next, event.counters.end(), [&](const CounterValue& value) {
      return value.is_extra && value.is_real == real;
    });
    if (next != event.counters.end()) {
      (next++)->track = track;
    }
  };
  bool listed = false;
  const std::uint32_t field = field_of(real ? tag::event::extra_real_uuid : tag::event::extra_uuid);
  for (ProtoReader in(lists_tracks ? bytes : std::string_view()); in.next();) {
    if (in.field() == field) {
      listed = true;
      in.for_each_value(Wire::varint, assign);
    }
  }
  if (!listed) {
    std::ranges::for_each(defaults, assign);
  }
}

}  // namespace

Name overflow_name() { return &one_of_many_names; }

[[gnu::always_inline]] inline void Walker::place_track_event() {
  TrackEvent::Head& head = event_.head;
  const SequenceState& state = live_->state;
  event_.pid = event_.tid = std::nullopt;
  event_.async_id = event_.duration = std::nullopt;
  if (!head.legacy.empty()) [[unlikely]] {
    read_legacy_event(event_);
  }
  if (!head.has_track && !event_.tid && !packet_.lacks_state) {
    head.track = state.default_track;
  }
  head.lane = lane_of_track(packet_, head.track);
  // A legacy event names track 0 to get away from the default track, and not from its thread.
  if (head.track == 0 && (!head.has_track || head.phase != 0) &&
      (state.thread.known || event_.tid)) {
    event_.pid = event_.pid.value_or(state.thread.pid);
    event_.tid = event_.tid.value_or(state.thread.tid);
    head.lane = hash_with(head.lane, *event_.tid);
  }
  if (event_.async_id && is_async_phase(head.phase)) {
    const std::int64_t scope = event_.id_is_local ? state.thread.pid : -1;
    head.lane = hash_with(lane_of_track(packet_, scope), *event_.async_id);
  }
}

Name Walker::spelled_name(std::string_view text) {
  if (const auto found = index_.event_names.find(text); found != index_.event_names.end()) {
    return found->second;
  }
  if (growing_ == nullptr || index_.event_names.size() == most_event_names) {
    return overflow_name();
  }
  const Name name = growing_->names.intern(text);
  growing_->event_names.emplace(*name, name);
  return name;
}

[[gnu::always_inline]] inline void Walker::name_track_event() {
  TrackEvent::Head& head = event_.head;
  if (head.name_iid != 0 && !packet_.lacks_state) {
    head.name = packet_.interned(Interned::event_name, head.name_iid);
  }
  if (head.name == nullptr && !head.spelled_name.empty()) {
    head.name = spelled_name(head.spelled_name);
  }
  if (head.name == nullptr && head.type == EventType::counter) {
    const Track* track = packet_.recording->track(head.track);
    head.name = track != nullptr ? track->name : nullptr;
  }
  if (head.name == nullptr && head.type != EventType::end) {
    head.name = &unnamed_event;
  }
  if ((head.type != EventType::begin && head.type != EventType::end) || event_.duration) {
    return;
  }

  if (last_stack_ == nullptr || last_lane_ != head.lane) {
    last_lane_ = head.lane;
    last_stack_ = &open_slices_[head.lane];
  }
  if (last_stack_->last_writer != packet_.sequence) [[unlikely]] {
    note_writer();
  }
  if (head.type == EventType::begin) {
    last_stack_->names.push_back(head.name);
    return;
  }
  const Name ended = name_of_ended_slice(head.lane);
  if (head.name == nullptr) {
    head.name = ended != nullptr ? ended : &unnamed_end;
  }
}

[[gnu::always_inline]] inline Name Walker::name_of_ended_slice(std::uint64_t lane) {
  Name name = nullptr;
  if (!last_stack_->names.empty()) {
    name = last_stack_->names.back();
    last_stack_->names.pop_back();
    return name;
  }
  if (checkpoint_ == nullptr) {
    const std::vector<Name>& ended = chunk_->ended_slices;
    return ended_slices_ < ended.size() ? ended[ended_slices_++] : nullptr;
  }
  if (const auto stack = earlier_slices_.find(lane); stack != earlier_slices_.end()) {
    name = stack->second.back();
    stack->second.pop_back();
    if (stack->second.empty()) {
      earlier_slices_.erase(stack);
    }
  }
  checkpoint_->ended_slices.push_back(name);
  return name;
}

void Walker::carry_open_slices() {
  for (const auto& [lane, open] : open_slices_) {
    if (!open.names.empty()) {
      std::vector<Name>& earlier = earlier_slices_[lane];
      earlier.insert(earlier.end(), open.names.begin(), open.names.end());
    }
  }
  open_slices_.clear();
  last_stack_ = nullptr;
}

bool Walker::has_open_slices(std::uint64_t track) const {
  const std::uint64_t lane = lane_of_track(packet_, track);
  const auto open = open_slices_.find(lane);
  return (open != open_slices_.end() && !open->second.names.empty()) ||
         earlier_slices_.contains(lane);
}

/// Slices with a legacy id are left out: nothing else comes to lie inside one that lost its end.
void Walker::note_writer() {
  const TrackEvent::Head& head = event_.head;
  last_stack_->last_writer = packet_.sequence;
  if (checkpoint_ == nullptr || is_async_phase(head.phase)) {
    return;
  }
  const auto [writer, is_first] = writers_.try_emplace(head.lane, packet_.sequence);
  if (is_first) {
    live_->lanes[head.lane] = {
        .lane = head.lane, .track = head.track, .pid = event_.pid, .tid = event_.tid};
  } else if (writer->second != packet_.sequence) {
    writer->second = nullptr;
  }
}

void Walker::cut_open_slices() {
  live_->state.damages_at_last_event = chunk_->damages;
  if (checkpoint_ != nullptr) {
    find_slices_to_cut();
  }
  cut_at_ = packet_.position;
  cut_slices_ = {std::ranges::lower_bound(chunk_->cut_slices, cut_at_, {}, &CutSlice::position),
                 std::ranges::upper_bound(chunk_->cut_slices, cut_at_, {}, &CutSlice::position)};
  for (const CutSlice& slice : cut_slices_) {
    open_slices_.erase(slice.lane);
    earlier_slices_.erase(slice.lane);
  }
  last_stack_ = nullptr;
}

/// Where several sequences write to a track, the end may yet come from another.
void Walker::find_slices_to_cut() {
  for (auto [lane, slice] : std::exchange(live_->lanes, {})) {
    if (writers_[lane] == nullptr) {
      continue;
    }
    writers_.erase(lane);
    std::vector<Name> names;
    if (auto earlier = earlier_slices_.extract(lane)) {
      names = std::move(earlier.mapped());
    }
    if (const auto open = open_slices_.extract(lane)) {
      names.insert(names.end(), open.mapped().names.begin(), open.mapped().names.end());
    }
    slice.position = packet_.position;
    for (; !names.empty(); names.pop_back()) {
      slice.name = names.back();
      checkpoint_->cut_slices.push_back(slice);
    }
  }
}

[[gnu::always_inline]] inline void Walker::sum_counters(bool lists_tracks) {
  SequenceState& state = live_->state;
  const std::string_view bytes = packet_.envelope->payload;
  if (event_.counters.size() == 1 && !event_.counters[0].is_real && !lists_tracks) [[likely]] {
    event_.counters[0].track = state.default_counters.empty() ? 0 : state.default_counters[0];
  } else {
    assign_counter_tracks(event_, bytes, false, state.default_counters, lists_tracks);
    assign_counter_tracks(event_, bytes, true, state.default_real_counters, lists_tracks);
  }

  for (CounterValue& value : event_.counters) {
    value.track = value.is_extra ? value.track : event_.head.track;
    auto sum =
        state.counters.size() == 1 && state.counters[0].track == value.track
            ? state.counters.begin()
            : std::ranges::lower_bound(state.counters, value.track, {}, &RunningCounter::track);
    if (sum == state.counters.end() || sum->track != value.track) {
      const Track* track = packet_.recording->track(value.track);
      if (track == nullptr || track->incremental_from > packet_.position) {
        continue;
      }
      sum = state.counters.insert(sum, {.track = value.track});
    }
    if (value.is_real) {
      sum->real += std::bit_cast<double>(value.bits);
      value.bits = std::bit_cast<std::uint64_t>(sum->real);
    } else {
      sum->whole += value.bits;
      value.bits = sum->whole;
    }
  }
}

void Walker::take_track_event(std::string_view event) {
  TrackEvent::Head& head = event_.head;
  head.reset(packet_.stamp);
  event_.counters.clear();
  LegacyThread& thread = live_->state.thread;
  bool has_legacy_delta = false;
  bool lists_counter_tracks = false;
  const auto add_extra = [&](ProtoReader in, Wire wire) {
    in.for_each_value(wire,
                      [&](std::uint64_t bits) { add_counter_value(event_, bits, wire, true); });
  };
  const auto add_detail = [&](const ProtoReader& field) __attribute__((always_inline)) {
    head.details = {head.details.empty() ? field.raw().begin() : head.details.begin(),
                    field.raw().end()};
  };

  ProtoReader in(event);
  namespace usual = tag::event;
  in.for_each_field<usual::type, usual::extra_value, usual::category_iid, usual::name_iid,
                    usual::track_uuid, usual::annotation>([&]() __attribute__((always_inline)) {
    switch (in.tag()) {
      case tag::event::type: head.type = type_of_number(in.value()); break;
      case tag::event::name_iid: head.name_iid = in.value(); break;
      case tag::event::name: head.spelled_name = in.bytes(); break;
      case tag::event::track_uuid:
        head.track = in.value();
        head.has_track = true;
        break;
      case tag::event::category_iid:
        head.category_iid = in.value();
        ++head.categories;
        break;
      case packed(tag::event::category_iid):
        in.for_each_value(Wire::varint, [&](std::uint64_t iid) {
          head.category_iid = iid;
          ++head.categories;
        });
        break;
      case tag::event::category:
        head.category = in.bytes();
        ++head.categories;
        break;
      case tag::event::value:
      case tag::event::real_value: add_counter_value(event_, in.value(), in.wire(), false); break;
      case tag::event::extra_value:
        add_counter_value(event_, in.value(), Wire::varint, true);
        break;
      case packed(tag::event::extra_value): add_extra(in, Wire::varint); break;
      case tag::event::extra_real_value:
      case packed(tag::event::extra_real_value): add_extra(in, Wire::fixed64); break;
      case tag::event::extra_uuid:
      case packed(tag::event::extra_uuid):
      case tag::event::extra_real_uuid:
      case packed(tag::event::extra_real_uuid): lists_counter_tracks = true; break;
      case tag::event::time_delta_us:
        thread.time_us += in.value();
        has_legacy_delta = true;
        [[fallthrough]];
      case tag::event::time_us:
        head.has_legacy_time = true;
        head.stamp = {(has_legacy_delta ? thread.time_us : in.value()) * per_microsecond,
                      clock(clock_id::monotonic),
                      has_legacy_delta && live_->state.damages != chunk_->damages};
        break;
      case tag::event::thread_time_delta_us:
        thread.thread_time_us += in.value();
        add_detail(in);
        break;
      case tag::event::instructions_delta:
        thread.instructions += in.value();
        add_detail(in);
        break;
      case tag::event::legacy: head.legacy = in.bytes(); [[fallthrough]];
      default: add_detail(in);
    }
  });

  const bool stands_alone = head.stamp.clock != no_clock && !head.spelled_name.empty();
  if (in.malformed()) {
    head.status = TrackEvent::Status::malformed;
    packet_.is_malformed = true;
    live_->state.damages_at_last_event = SequenceState::dropped_packets;
  } else if ((packet_.lacks_state && !stands_alone) ||
             (has_legacy_delta && !thread.times_are_valid)) {
    head.status = TrackEvent::Status::lacks_state;
  } else {
    if (live_->state.damages_at_last_event != chunk_->damages) [[unlikely]] {
      cut_open_slices();
    }
    place_track_event();
    name_track_event();
    if (!event_.counters.empty()) {
      sum_counters(lists_counter_tracks);
    }
  }
}

}  // namespace tracebraid::perfetto::reader
