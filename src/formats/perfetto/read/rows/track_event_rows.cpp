#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "formats/perfetto/read/rows/event_rows.hpp"
#include "formats/perfetto/read/rows/field_names.hpp"
#include "formats/perfetto/read/rows/proto_json.hpp"

namespace tracebraid::perfetto::reader {
namespace {

const std::string duration_field = "dur";
const std::string local_id_field = "local_id";
const std::string scope_field = "scope";
const std::string binding_field = "binding_point";
const std::string direction_field = "flow_direction";

/// Adds the ids in either form of a flow field as one array, when `in` is at the first of them.
void add_flow_ids(RowBuilder& row, const std::string& name, ProtoReader in, Tag form,
                  Tag old_form) {
  row.json(name, [&](TextBuffer& out) {
    char before = '[';
    do {
      const bool is_old = in.field() == field_of(old_form);
      if (is_old || in.field() == field_of(form)) {
        in.for_each_value(is_old ? Wire::varint : Wire::fixed64, [&](std::uint64_t id) {
          append_unsigned(out << std::exchange(before, ','), id);
        });
      }
    } while (in.next());
    out << (before == '[' ? "[]" : "]");
  });
}

/// The fields that `Walker` has read, and that are shown as context or not at all.
constexpr bool is_in_head(std::uint32_t field) {
  constexpr std::uint64_t fields = [] {
    namespace event = tag::event;
    std::uint64_t bits = 0;
    for (const Tag tag :
         {event::time_delta_us, event::time_us, event::type, event::name, event::name_iid,
          event::track_uuid, event::category, event::category_iid, event::value, event::real_value,
          event::extra_value, event::extra_uuid, event::extra_real_value, event::extra_real_uuid}) {
      bits |= std::uint64_t{1} << field_of(tag);
    }
    return bits;
  }();
  return field < 64 && (fields >> field & 1U) != 0;
}

}  // namespace

TrackEventRows::TrackEventRows(RowBuilder& row, StampConverter& convert)
    : row_(row), convert_(convert) {
  Batch& batch = row.batch();
  type_names_ = {batch.store("instant"), batch.store("begin"), batch.store("end"),
                 batch.store("counter")};
}

unsigned TrackEventRows::add(const Walker& walker) {
  const Packet& packet = walker.packet();
  const TrackEvent& event = walker.track_event();
  const TrackEvent::Head& head = event.head;
  begin_row(packet, event, head.type);
  for (const CounterValue& value : event.counters) {
    if (!value.is_extra) {
      add_counter(packet, value);
    }
  }
  if (head.name == overflow_name() && !head.spelled_name.empty()) {
    row_.text(field_name::name, head.spelled_name);
  }
  const bool is_whole = head.details.empty() || add_details(packet, head.details);
  const RowTime time = convert_(head.stamp, packet.position, head.no_route());
  row_.finish(packet.sequence->stream, time);

  if (event.duration) {
    begin_row(packet, event, EventType::end);
    row_.finish(packet.sequence->stream,
                {time.clock, Reading{ticks(time.reading) + *event.duration}, time.error});
  }
  return is_whole ? 0 : 1;
}

[[gnu::always_inline]] inline const TrackEventRows::TrackContext& TrackEventRows::context_of(
    const Recording& recording, std::uint64_t uuid) {
  TrackContext& recent = recent_tracks_[(uuid * hash_multiplier >> 48U) % recent_tracks_.size()];
  if (recent.recording != &recording || recent.uuid != uuid) [[unlikely]] {
    recent = find_context(recording, uuid);
  }
  return recent;
}

TrackEventRows::TrackContext TrackEventRows::find_context(const Recording& recording,
                                                          std::uint64_t uuid) {
  constexpr int most_ancestors = 16;
  const Track* track = recording.track(uuid);
  TrackContext context{&recording, uuid, track};
  if (track != nullptr && track->name != nullptr) {
    context.name = shared_text(track->name);
  }
  for (int depth = 0; track != nullptr && depth < most_ancestors; ++depth) {
    context.pid = track->pid;
    context.tid = track->tid;
    track = context.pid || track->parent == 0 ? nullptr : recording.track(track->parent);
  }
  return context;
}

void TrackEventRows::begin_row(const Packet& packet, const TrackEvent& event, EventType type) {
  const TrackEvent::Head& head = event.head;
  const TrackContext& track = context_of(*packet.recording, head.track);
  row_.begin(head.name);
  row_.context(field_name::type, FieldType::text, type_names_[static_cast<std::size_t>(type)]);
  if (track.name) {
    row_.context(field_name::track, FieldType::text, *track.name);
  }
  row_.context(field_name::track_uuid, FieldType::unsigned_integer, head.track);
  if (event.pid || track.pid) {
    row_.context(field_name::pid, FieldType::signed_integer, event.pid ? *event.pid : *track.pid);
  }
  if (event.tid || track.tid) {
    row_.context(field_name::tid, FieldType::signed_integer, event.tid ? *event.tid : *track.tid);
  }
  if (head.phase != 0) {
    row_.context(field_name::phase, FieldType::text, row_.batch().store({&head.phase, 1}));
  }
  if (event.async_id) {
    row_.context(field_name::async_id, FieldType::unsigned_integer, *event.async_id);
  }
  if (!head.legacy.empty()) {
    add_legacy_context(event);
  }
  if (head.categories != 0) {
    add_categories(packet, head);
  }
  for (const CounterValue& value : event.counters) {
    if (value.is_extra) {
      add_counter(packet, value);
    }
  }
}

/// These have the values that Chrome's JSON gives them.
void TrackEventRows::add_legacy_context(const TrackEvent& event) {
  const auto add_text = [&](const std::string& name, std::string_view text) {
    row_.context(name, FieldType::text, row_.batch().store(text));
  };
  if (event.duration) {
    row_.context(duration_field, FieldType::signed_integer, *event.duration);
  }
  if (event.id_is_local) {
    row_.context(local_id_field, FieldType::boolean, 1);
  }
  for (ProtoReader in(event.head.legacy); in.next();) {
    if (in.tag() == tag::legacy::id_scope) {
      add_text(scope_field, in.bytes());
    } else if (in.tag() == tag::legacy::instant_scope && (in.value() == 1 || in.value() == 2)) {
      add_text(scope_field, in.value() == 1 ? "g" : "p");
    } else if (in.tag() == tag::legacy::binds_to_enclosing && in.value() != 0) {
      add_text(binding_field, "e");
    }
  }
}

void TrackEventRows::add_legacy_flow(std::string_view legacy) {
  constexpr std::string_view directions[] = {"in", "out", "inout"};
  const std::uint64_t id = value_in(legacy, tag::legacy::bind_id);
  const std::uint64_t direction = value_in(legacy, tag::legacy::flow_direction) - 1;
  if (id != 0 || direction < std::size(directions)) {
    row_.field(field_name::bind_id, FieldType::unsigned_integer, id);
  }
  if (direction < std::size(directions)) {
    row_.text(direction_field, directions[direction]);
  }
}

Slot TrackEventRows::shared_text(Name text) {
  RecentText& recent = recent_texts_[reinterpret_cast<std::uintptr_t>(text) / sizeof(std::string) %
                                     recent_texts_.size()];
  if (recent.text != text) {
    recent = {text, row_.batch().store(*text)};
  }
  return recent.slot;
}

void TrackEventRows::add_categories(const Packet& packet, const TrackEvent::Head& head) {
  if (head.categories == 1 && head.category.empty()) [[likely]] {
    if (const Name category = packet.interned(Interned::category, head.category_iid)) {
      row_.context(field_name::category, FieldType::text, shared_text(category));
    }
    return;
  }
  TextBuffer& text = row_.batch().bytes;
  const std::size_t start = text.size();
  const auto add_one = [&](std::string_view category) {
    text << (text.size() == start ? "" : ",") << category;
  };
  for (ProtoReader in(packet.envelope->payload); in.next();) {
    if (in.tag() == tag::event::category) {
      add_one(in.bytes());
    } else if (in.field() == field_of(tag::event::category_iid)) {
      in.for_each_value(Wire::varint, [&](std::uint64_t iid) {
        if (const Name category = packet.interned(Interned::category, iid)) {
          add_one(*category);
        }
      });
    }
  }
  row_.context(field_name::category, FieldType::text, pack(start, text.size() - start));
}

void TrackEventRows::add_counter(const Packet& packet, const CounterValue& value) {
  const Track* track = context_of(*packet.recording, value.track).track;
  const std::int64_t multiplier = track != nullptr ? track->multiplier : 1;
  const FieldType type = value.is_real ? FieldType::real : FieldType::signed_integer;
  const Slot slot =
      value.is_real ? real_slot(std::bit_cast<double>(value.bits) * static_cast<double>(multiplier))
                    : value.bits * static_cast<std::uint64_t>(multiplier);
  if (!value.is_extra) {
    row_.field(field_name::value, type, slot);
  } else if (track != nullptr && track->name != nullptr) {
    row_.context(*track->name, type, slot);
  } else {
    row_.context(row_.name("counter_" + std::to_string(value.track)), type, slot);
  }
}

bool TrackEventRows::add_details(const Packet& packet, std::string_view details) {
  namespace event = tag::event;
  const LegacyThread& thread = packet.state->thread;
  bool is_whole = true;
  bool has_flows = false;
  bool has_terminating_flows = false;
  ProtoReader in(details);
  in.for_each_field<event::annotation>([&]() __attribute__((always_inline)) {
    switch (in.tag()) {
      case event::annotation: is_whole &= add_annotation(packet, in.bytes()); break;
      case event::flow_id:
      case packed(event::flow_id):
      case event::old_flow_id:
      case packed(event::old_flow_id):
        if (!std::exchange(has_flows, true)) {
          add_flow_ids(row_, field_name::flow_ids, in, event::flow_id, event::old_flow_id);
        }
        break;
      case event::terminating_flow_id:
      case packed(event::terminating_flow_id):
      case event::old_terminating_flow_id:
      case packed(event::old_terminating_flow_id):
        if (!std::exchange(has_terminating_flows, true)) {
          add_flow_ids(row_, field_name::terminating_flow_ids, in, event::terminating_flow_id,
                       event::old_terminating_flow_id);
        }
        break;
      case event::correlation_id:
        row_.field(field_name::correlation_id, FieldType::unsigned_integer, in.value());
        break;
      case event::source_location:
        row_.text(field_name::source_location, describe_source_location(in.bytes()));
        break;
      case event::source_location_iid:
        add_interned(field_name::source_location,
                     packet.interned(Interned::source_location, in.value()));
        break;
      case event::task_execution:
        add_interned(field_name::posted_from, packet.interned(Interned::source_location,
                                                              value_in(in.bytes(), varint_tag(1))));
        break;
      case event::log_message: add_log_message(packet, in.bytes()); break;
      case event::thread_time_delta_us:
      case event::thread_time_us:
        row_.field(field_name::thread_time, FieldType::signed_integer,
                   (in.tag() == event::thread_time_us ? in.value() : thread.thread_time_us) * 1000);
        break;
      case event::instructions_delta:
      case event::instructions:
        row_.field(field_name::thread_instruction_count, FieldType::signed_integer,
                   in.tag() == event::instructions ? in.value() : thread.instructions);
        break;
      case event::legacy: add_legacy_flow(in.bytes()); break;
      default:
        if (!is_in_head(in.field())) {
          add_numbered_field(row_, in);
        }
    }
  });
  return is_whole;
}

bool TrackEventRows::add_annotation(const Packet& packet, std::string_view bytes) {
  const Annotation annotation(bytes, packet);
  const std::string& name =
      annotation.interned_name != nullptr ? *annotation.interned_name : row_.name(annotation.name);
  const std::uint64_t number = annotation.number;
  switch (annotation.tag) {
    case tag::annotation::boolean: row_.field(name, FieldType::boolean, number != 0 ? 1 : 0); break;
    case tag::annotation::unsigned_integer:
      row_.field(name, FieldType::unsigned_integer, number);
      break;
    case tag::annotation::signed_integer:
      row_.field(name, FieldType::signed_integer, number);
      break;
    case tag::annotation::real: row_.field(name, FieldType::real, number); break;
    case tag::annotation::pointer: row_.field(name, FieldType::address, number); break;
    case tag::annotation::text:
    case tag::annotation::json: row_.text(name, annotation.text); break;
    default: row_.json(name, [&](TextBuffer& out) { append_annotation(out, annotation, packet); });
  }
  return !annotation.malformed;
}

void TrackEventRows::add_log_message(const Packet& packet, std::string_view message) {
  add_interned(field_name::message,
               packet.interned(Interned::log_body, value_in(message, varint_tag(2))));
  add_interned(field_name::source_location,
               packet.interned(Interned::source_location, value_in(message, varint_tag(1))));
  if (const std::uint64_t priority = value_in(message, varint_tag(3)); priority != 0) {
    row_.field(field_name::priority, FieldType::unsigned_integer, priority);
  }
}

void TrackEventRows::add_interned(const std::string& field, Name text) {
  if (text != nullptr) {
    row_.field(field, FieldType::text, shared_text(text));
  }
}

}  // namespace tracebraid::perfetto::reader
