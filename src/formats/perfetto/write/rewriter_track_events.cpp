#include <algorithm>

#include "formats/perfetto/write/rewriter.hpp"

// All that a track event states as a step from the one before is written as a total, so that any
// event can be left out.

namespace tracebraid::perfetto::relay {

using namespace reader;

/// Without these, all later slices of a track would lie inside one whose end was lost.
void Rewriter::write_lost_ends() {
  constexpr std::uint64_t end = 2;
  const TrackEvent::Head& head = walker_.track_event().head;
  const Time true_time = retime_(head.stamp, packet_.position, head.no_route());
  Item item{packet_.position};
  for (const CutSlice& slice : walker_.cut_slices()) {
    const std::optional<Time> time = cut_.admit(item, true_time);
    ++item.index;
    if (!time || !cut_.wants(*slice.name)) {
      continue;
    }
    add_packet(*time, payload::track_event, [&](ProtoWriter& out) {
      if (slice.tid) {
        out.message(field_of(tag::event::legacy), [&] {
          out.number(field_of(tag::legacy::phase), 'E');
          out.signed_number(field_of(tag::legacy::pid), slice.pid.value_or(0));
          out.signed_number(field_of(tag::legacy::tid), *slice.tid);
        });
      } else {
        out.number(field_of(tag::event::type), end);
      }
      out.number(field_of(tag::event::track_uuid),
                 edited_value({.change = Edit::Change::id}, slice.track));
      out.message(field_of(tag::event::annotation), [&] {
        out.bytes(field_of(tag::annotation::name), "unfinished");
        out.number(field_of(tag::annotation::boolean), 1);
      });
    });
  }
  out_.raw(view(added_));
  added_.clear();
}

Rewriter::Fate Rewriter::write_track_event() {
  const TrackEvent& event = walker_.track_event();
  const TrackEvent::Head& head = event.head;
  // Every reader skips it, but can count it, and show the gap.
  if (head.status == TrackEvent::Status::lacks_state && packet_.lacks_state && cut_.keeps_all()) {
    time_ = no_time;
    out_.bytes(payload::track_event, packet_.envelope->payload);
    return Fate::kept;
  }
  if (head.status != TrackEvent::Status::good) {
    return Fate::dropped;
  }
  const Time true_time = retime_(head.stamp, packet_.position, head.no_route());
  last_event_time_ = true_time;
  const std::optional<Time> time = cut_.admit(
      {packet_.position, static_cast<std::uint32_t>(walker_.cut_slices().size())}, true_time);
  const bool has_own_name = head.name != overflow_name() || head.spelled_name.empty();
  if (!time || !cut_.wants(has_own_name ? *head.name : head.spelled_name)) {
    return Fate::dropped;
  }
  time_ = *time;
  if (needs_ != nullptr) {
    needs_->tracks.emplace(packet_.sequence->recording, head.track);
    for (const CounterValue& value : event.counters) {
      needs_->tracks.emplace(packet_.sequence->recording, value.track);
    }
  }
  out_.message(payload::track_event, [&] { write_track_event_fields(true_time); });
  return Fate::kept;
}

void Rewriter::write_track_event_fields(Time true_time) {
  namespace event = tag::event;
  const LegacyThread& thread = packet_.state->thread;
  const bool changes_ids = relay_.destination(packet_.sequence->recording).salt != 0;
  for (ProtoReader in(packet_.envelope->payload); in.next();) {
    switch (in.tag()) {
      case event::time_delta_us:
      case event::time_us:
      case event::value:
      case event::real_value:
      case event::extra_value:
      case packed(event::extra_value):
      case event::extra_real_value:
      case packed(event::extra_real_value): break;
      case event::thread_time_delta_us:
        out_.number(field_of(event::thread_time_us), thread.thread_time_us);
        break;
      case event::instructions_delta:
        out_.number(field_of(event::instructions), thread.instructions);
        break;
      case event::legacy: write_legacy_event(in.bytes(), true_time); break;
      default:
        if (changes_ids) [[unlikely]] {
          write_edited(out_, in.raw(), packet_edits(payload::track_event), edit_value_);
        } else {
          out_.raw(in.raw());
        }
    }
  }

  for (const CounterValue& value : walker_.track_event().counters) {
    if (value.is_real) {
      out_.fixed64(field_of(value.is_extra ? event::extra_real_value : event::real_value),
                   value.bits);
    } else {
      out_.number(field_of(value.is_extra ? event::extra_value : event::value), value.bits);
    }
  }
  if (const EventType type = walker_.track_event().head.type;
      time_ != true_time && type != EventType::counter) {
    annotate(type == EventType::begin ? "begin_before_cut" : "end_after_cut",
             layout_.stamp(true_time));
  }
}

/// A slice that is one event has its length in microseconds, which follows its clock and the cut.
void Rewriter::write_legacy_event(std::string_view legacy, Time true_time) {
  const TrackEvent& event = walker_.track_event();
  const bool changes_ids = relay_.destination(packet_.sequence->recording).salt != 0;
  const std::span<const Edit> edits = changes_ids ? legacy_event_edits() : std::span<const Edit>();
  if (!event.duration) {
    write_edited_field(field_of(tag::event::legacy), legacy, edits);
    return;
  }
  Stamp end_stamp = event.head.stamp;
  end_stamp.reading += *event.duration;
  const bool keeps_lengths = relay_.braid().options().clock_model == ClockModel::perfetto;
  const Int128 end = keeps_lengths ? Int128{true_time} + *event.duration
                                   : retime_(end_stamp, packet_.position, event.head.no_route());
  const Int128 length = std::max<Int128>(
      end > cut_.last_time() ? Int128{cut_.last_time()} - time_ : end - time_ + 500, 0);
  out_.message(field_of(tag::event::legacy), [&] {
    out_.number(field_of(tag::legacy::duration_us), static_cast<std::uint64_t>(length / 1000));
    for (ProtoReader in(legacy); in.next();) {
      write_edited(out_, in.tag() == tag::legacy::duration_us ? "" : in.raw(), edits, edit_value_);
    }
  });
}

}  // namespace tracebraid::perfetto::relay
