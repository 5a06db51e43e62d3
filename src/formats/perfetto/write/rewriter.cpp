#include "formats/perfetto/write/rewriter.hpp"

#include <algorithm>

#include "formats/perfetto/read/rows/event_rows.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using namespace reader;

constexpr std::uint32_t trace_packet = 1;

}  // namespace

Rewriter::Rewriter(const Relay& relay, const Cut& cut, const CutChunk& chunk, TextBuffer& packets,
                   Needs* needs)
    : relay_(relay),
      layout_(relay.layout()),
      cut_(cut),
      chunk_(*chunk.index),
      needs_(needs),
      reads_all_bundles_(chunk.reads_all_bundles),
      keeps_read_marks_(cut.keeps_all() && relay.braid().sources().size() == 1 &&
                        relay.index().files.size() == 1),
      walker_(relay.index(), chunk_,
              reads_all_bundles_ ? Walker::Bundles::parse : Walker::Bundles::skip),
      packet_(walker_.packet()),
      retime_(relay),
      names_(relay.index().names),
      edit_value_(
          [this](const Edit& edit, std::uint64_t value) { return edited_value(edit, value); }),
      out_(packets) {}

void Rewriter::run() {
  const Time anchor = retime_(chunk_.anchor, chunk_.first_packet, NoRoute::retry_at_end);
  while (walker_.next()) {
    if (packet_.follows_lost_clearing()) [[unlikely]] {
      write_lost_clearing();
    }
    if (!walker_.cut_slices().empty()) [[unlikely]] {
      write_lost_ends();
    }
    write_packet();
    if (packet_.is_malformed) [[unlikely]] {
      write_gap(malformed_packet_gap, last_event_time_ == no_time ? anchor : last_event_time_);
    }
  }
  if (chunk_.loss) {
    write_gap({.reason = chunk_.loss->cause, .lost_bytes = chunk_.loss->bytes}, anchor);
  }
}

void Rewriter::write_packet() {
  const Envelope& envelope = *packet_.envelope;
  TextBuffer& packets = out_.buffer();
  const std::size_t before = packets.size();
  const std::size_t start = out_.open(trace_packet);
  const Fate fate = write_payload();
  if (fate == Fate::dropped) {
    packets.truncate(start);
    time_ = no_time;
  } else if (fate == Fate::kept && needs_ != nullptr) {
    std::uint64_t& last = needs_->states[{packet_.sequence->index, packet_.state->cleared_at}];
    last = std::max(last, packet_.position);
  }

  const bool with_state = fate == Fate::kept || cut_.needs_state(packet_);
  if (fate == Fate::dropped && !(with_state && envelope.changes_state())) {
    packets.truncate(before);
  } else {
    write_envelope(fate, with_state);
    out_.close(start);
  }
  out_.raw(view(added_));
  added_.clear();
}

void Rewriter::write_envelope(Fate fate, bool with_state) {
  const Envelope& envelope = *packet_.envelope;
  if (time_ != no_time) {
    out_.number(field_of(tag::packet::timestamp), layout_.stamp(time_));
  }
  write_ids(out_);
  for (ProtoReader in(envelope.bytes); in.next();) {
    switch (in.tag()) {
      case tag::packet::timestamp:
      case tag::packet::clock_id:
      case tag::packet::sequence_id:
      case tag::packet::machine_id: break;
      case tag::packet::defaults:
        if (with_state) {
          write_edited_field(in.field(), in.bytes(), packet_edits(in.field()));
        }
        break;
      case tag::packet::sequence_flags:
      case tag::packet::state_cleared:
      case tag::packet::previous_packet_dropped:
      case tag::packet::first_on_sequence:
      case tag::packet::interned_data: out_.raw(with_state ? in.raw() : ""); break;
      default:
        out_.raw(in.field() != envelope.kind && (fate != Fate::dropped || in.wire() != Wire::bytes)
                     ? in.raw()
                     : "");
    }
  }
}

void Rewriter::write_ids(ProtoWriter& out) const {
  constexpr std::uint32_t first_spare_sequence = 0x4000'0000;
  const Sequence& sequence = *packet_.sequence;
  const Destination& destination = relay_.destination(sequence.recording);
  if (sequence.id != 0) {
    out.number(field_of(tag::packet::sequence_id),
               destination.salt == 0 ? sequence.id : first_spare_sequence + sequence.index);
  }
  if (destination.machine != 0) {
    out.number(field_of(tag::packet::machine_id), destination.machine);
  }
}

/// Without it, the trace processor would go on with the old strings. The defaults stay.
void Rewriter::write_lost_clearing() {
  const SequenceState& state = *packet_.state;
  const auto write_track = [&](Tag tag, std::uint64_t uuid) {
    out_.number(field_of(tag), edited_value({.change = Edit::Change::id}, uuid));
  };
  out_.message(trace_packet, [&] {
    write_ids(out_);
    out_.number(field_of(tag::packet::state_cleared), 1);
    out_.message(field_of(tag::packet::defaults), [&] {
      out_.message(field_of(tag::defaults::track_event), [&] {
        if (state.default_track != 0) {
          write_track(tag::event::track_uuid, state.default_track);
        }
        for (const std::uint64_t uuid : state.default_counters) {
          write_track(tag::event::extra_uuid, uuid);
        }
        for (const std::uint64_t uuid : state.default_real_counters) {
          write_track(tag::event::extra_real_uuid, uuid);
        }
      });
    });
  });
}

/// Damage shows as an instant, on a track that is named after the source.
void Rewriter::write_gap(const Gap& gap, Time time) {
  constexpr std::uint64_t instant = 3;
  const std::uint64_t track = layout_.own_ids - 1 - relay_.destination(0).machine;
  if (!cut_.wants(gap_class().name) || !cut_.admit({no_position}, time)) {
    return;
  }
  const auto write_one = [&](std::uint32_t kind, const auto& fill) {
    out_.message(trace_packet, [&] {
      out_.number(field_of(tag::packet::timestamp), layout_.stamp(time));
      out_.number(field_of(tag::packet::sequence_id), layout_.own_sequence);
      out_.message(kind, fill);
    });
  };
  write_one(payload::track_descriptor, [&] {
    out_.number(field_of(tag::track::uuid), track);
    out_.bytes(field_of(tag::track::name), relay_.source().description.name + " gaps");
  });
  write_one(payload::track_event, [&] {
    out_.number(field_of(tag::event::type), instant);
    out_.number(field_of(tag::event::track_uuid), track);
    out_.bytes(field_of(tag::event::name), gap_class().name);
    out_.message(field_of(tag::event::annotation), [&] {
      out_.bytes(field_of(tag::annotation::name), "reason");
      out_.bytes(field_of(tag::annotation::text), gap.reason);
    });
    annotate("lost_packets", gap.lost_packets);
    annotate("lost_bytes", gap.lost_bytes);
  });
}

void Rewriter::annotate(std::string_view name, std::uint64_t value) {
  out_.message(field_of(tag::event::annotation), [&] {
    out_.bytes(field_of(tag::annotation::name), name);
    out_.number(field_of(tag::annotation::unsigned_integer), value);
  });
}

Rewriter::Fate Rewriter::write_payload() {
  const std::uint32_t kind = packet_.envelope->kind;
  if (kind == payload::track_event) {
    return write_track_event();
  }
  const bool from_chrome = kind == payload::chrome_events || kind == payload::chrome_metadata;
  time_ = retime_(packet_.stamp, packet_.position,
                  from_chrome ? NoRoute::keep_as_it_is : NoRoute::retry_at_end);
  switch (kind) {
    case payload::clock_snapshot:
    case payload::remote_clock_sync: return Fate::dropped;
    case payload::ftrace: time_ = cut_.clamp(time_); return write_bundle();
    case payload::android_log: time_ = cut_.clamp(time_); return write_log();
    case payload::streaming_profile: return write_profile();
    case payload::power_rails: return write_power_rails();
    default: break;
  }
  if (const ItemList* list = item_list_of(kind)) {
    return write_items(*list);
  }
  return role_of(kind) == Role::description ? write_description() : write_sample();
}

Rewriter::Fate Rewriter::write_description() {
  constexpr Tag buffers_were_read = varint_tag(4);
  const Envelope& envelope = *packet_.envelope;
  // After this mark the trace processor takes no more events from before it.
  const bool is_read_mark =
      envelope.kind == payload::service_event && value_in(envelope.payload, buffers_were_read) != 0;
  if ((is_read_mark && !keeps_read_marks_) ||
      (!cut_.keeps_all() && (envelope.kind == 0 || packet_.lacks_state)) ||
      (envelope.kind == payload::track_descriptor && !cut_.needs_track(packet_))) {
    return Fate::dropped;
  }
  time_ = cut_.clamp(time_);
  if (envelope.kind != 0) {
    write_edited_field(envelope.kind, envelope.payload, packet_edits(envelope.kind));
  }
  return Fate::kept_alone;
}

Rewriter::Fate Rewriter::write_sample() {
  const Envelope& envelope = *packet_.envelope;
  const std::optional<Time> time =
      time_ == no_time && !packet_.lacks_state ? time_ : cut_.admit({packet_.position}, time_);
  if (time && (!cut_.filters_by_name() || cut_.wants(payload_name(envelope.kind)))) {
    time_ = *time;
    write_edited_field(envelope.kind, envelope.payload, packet_edits(envelope.kind));
    return Fate::kept;
  }
  bool defines = false;
  out_.message(envelope.kind, [&] {
    for (ProtoReader in(envelope.payload); in.next();) {
      if (is_definition(envelope.kind, in.field())) {
        defines = true;
        out_.raw(in.raw());
      }
    }
  });
  time_ = cut_.clamp(time_);
  return defines && !packet_.lacks_state ? Fate::kept_alone : Fate::dropped;
}

Rewriter::Fate Rewriter::write_log() {
  bool has_lines = false;
  out_.message(payload::android_log, [&] {
    for (ProtoReader in(packet_.envelope->payload); in.next();) {
      if (in.tag() != tag::log::line) {
        out_.raw(in.raw());
        continue;
      }
      const Time time =
          time_of(clock_id::realtime, value_in(in.bytes(), tag::log::timestamp), NoRoute::drop);
      last_event_time_ = time;
      if (cut_.wants(log_event_name) && cut_.admit({no_position}, time)) {
        has_lines = true;
        out_.message(in.field(), [&] {
          out_.number(field_of(tag::log::timestamp), layout_.stamp(time) + layout_.wall_offset);
          write_without(out_, in.bytes(), tag::log::timestamp);
        });
      }
    }
  });
  return has_lines || cut_.keeps_all() ? Fate::kept_alone : Fate::dropped;
}

/// The samples' times are steps on a sum that legacy track events share, and those are written
/// without steps. So each packet gets a descriptor before it, which sets the sum.
Rewriter::Fate Rewriter::write_profile() {
  constexpr std::uint32_t stacks = 1;
  constexpr std::uint32_t steps = 2;
  const std::string_view profile = packet_.envelope->payload;
  if (packet_.lacks_state || !cut_.wants(payload_name(payload::streaming_profile))) {
    return Fate::dropped;
  }
  std::vector<std::uint64_t> stack_ids;
  std::vector<Time> times;
  std::uint64_t reading = packet_.profile_start_us;
  for (ProtoReader in(profile); in.next();) {
    if (in.field() == stacks) {
      in.for_each_value(Wire::varint, [&](std::uint64_t id) { stack_ids.push_back(id); });
    } else if (in.field() == steps) {
      in.for_each_value(Wire::varint, [&](std::uint64_t step) {
        reading += step;
        times.push_back(time_of(clock_id::monotonic, reading * 1000));
      });
    }
  }
  times.resize(std::min(times.size(), stack_ids.size()));
  const auto is_kept = [&](Time time) { return cut_.admit({no_position}, time).has_value(); };
  const auto first = std::ranges::find_if(times, is_kept);
  if (first == times.end()) {
    return Fate::dropped;
  }

  // The packet that is being written becomes the descriptor, with the profile's sequence state.
  std::uint64_t previous = layout_.stamp(*first) / 1000;
  time_ = *first;
  out_.message(payload::thread_descriptor, [&] {
    out_.signed_number(field_of(tag::thread::pid), packet_.state->thread.pid);
    out_.signed_number(field_of(tag::thread::tid), packet_.state->thread.tid);
    out_.number(field_of(tag::thread::time_us), previous);
  });
  add_packet(time_, payload::streaming_profile, [&](ProtoWriter& out) {
    for (std::size_t index = 0; index < times.size(); ++index) {
      if (is_kept(times[index])) {
        const std::uint64_t time = layout_.stamp(times[index]) / 1000;
        out.number(stacks, stack_ids[index]);
        out.number(steps, time - std::exchange(previous, time));
      }
    }
    for (ProtoReader in(profile); in.next();) {
      out.raw(in.field() > steps ? in.raw() : "");
    }
  });
  return Fate::kept;
}

/// Readings have their own times, in milliseconds, which could not hold a converted time. So the
/// first gives its time to the packet, and those at other times get packets of their own.
Rewriter::Fate Rewriter::write_power_rails() {
  constexpr Tag rail = bytes_tag(1);
  constexpr Tag energy = bytes_tag(2);
  constexpr Tag energy_time = varint_tag(2);
  constexpr std::uint64_t millisecond = 1'000'000;
  const std::string_view rails = packet_.envelope->payload;
  if (packet_.lacks_state) {
    return Fate::dropped;
  }
  const auto write_others = [&](ProtoWriter& out, bool with_rails) {
    for (ProtoReader in(rails); in.next();) {
      out.raw(in.tag() != energy && (with_rails || in.tag() != rail) ? in.raw() : "");
    }
  };
  const bool is_wanted = cut_.wants(payload_name(payload::power_rails));
  const bool names_rails = !bytes_in(rails, rail).empty();
  const Time packet_time = std::exchange(time_, cut_.clamp(time_));
  bool has_reading = false;

  const std::size_t start = out_.open(payload::power_rails);
  write_others(out_, true);
  for (ProtoReader in(rails); in.next();) {
    if (in.tag() != energy) {
      continue;
    }
    const auto write_reading = [&](ProtoWriter& out) {
      out.message(in.field(), [&] { write_without(out, in.bytes(), energy_time); });
    };
    const std::uint64_t stated = value_in(in.bytes(), energy_time);
    const Time time = stated == 0 ? packet_time : time_of(clock_id::boottime, stated * millisecond);
    const bool is_kept = is_wanted && cut_.admit({no_position}, time);
    // To the trace processor, names without any reading are an error.
    if (has_reading ? is_kept && time == time_ : is_kept || names_rails) {
      has_reading = true;
      time_ = cut_.clamp(time);
      write_reading(out_);
    } else if (is_kept) {
      add_packet(time, payload::power_rails, [&](ProtoWriter& out) {
        write_others(out, false);
        write_reading(out);
      });
    }
  }
  out_.close(start);
  return has_reading || names_rails ? Fate::kept_alone : Fate::dropped;
}

void Rewriter::add_packet(Time time, std::uint32_t kind,
                          const std::function<void(ProtoWriter&)>& fill) {
  ProtoWriter out(added_);
  out.message(trace_packet, [&] {
    out.number(field_of(tag::packet::timestamp), layout_.stamp(time));
    write_ids(out);
    out.message(kind, [&] { fill(out); });
  });
}

void Rewriter::write_edited_field(std::uint32_t field, std::string_view message,
                                  std::span<const Edit> edits) {
  out_.message(field, [&] { write_edited(out_, message, edits, edit_value_); });
}

Time Rewriter::time_of(std::uint32_t clock_id, std::uint64_t reading, NoRoute no_route) {
  const ClockIndex own = clock_id == 0 ? no_clock : walker_.clock(clock_id);
  return retime_({reading, own == no_clock ? relay_.index().trace_clock : own}, packet_.position,
                 no_route);
}

/// 0 stands for "none" in ids and in times alike.
std::uint64_t Rewriter::edited_value(const Edit& edit, std::uint64_t value) {
  if (value == 0) {
    return 0;
  }
  if (edit.change == Edit::Change::duration) {
    const Time end = retime_({packet_.stamp.reading + value, packet_.stamp.clock}, packet_.position,
                             NoRoute::retry_at_end);
    return end == no_time
               ? value
               : std::max(layout_.stamp(end), layout_.stamp(time_)) - layout_.stamp(time_);
  }
  if (edit.change == Edit::Change::id || edit.change == Edit::Change::fixed_id) {
    return value ^ relay_.destination(packet_.sequence->recording).salt;
  }
  const std::uint32_t clock =
      edit.clock_id != 0 ? edit.clock_id : packet_.recording->default_clock_id(packet_.position);
  return layout_.stamp(time_of(clock, value * edit.unit)) / edit.unit;
}

}  // namespace tracebraid::perfetto::relay
