#include "formats/perfetto/read/rows/event_rows.hpp"
#include "formats/perfetto/read/rows/field_names.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// A value of the binary "events" buffer.
void add_log_argument(RowBuilder& row, std::string_view argument) {
  const std::string& name = row.name(bytes_in(argument, bytes_tag(1)));
  for (ProtoReader in(argument); in.next();) {
    switch (in.tag()) {
      case varint_tag(2): row.field(name, FieldType::signed_integer, in.value()); break;
      case make_tag(3, Wire::fixed32):
        row.field(name, FieldType::real, real_slot(std::bit_cast<float>(in.value32())));
        break;
      case bytes_tag(4): row.text(name, in.bytes()); break;
      default: break;
    }
  }
}

bool add_log_fields(RowBuilder& row, std::string_view line) {
  constexpr std::string_view buffers[] = {"main",  "radio", "events",   "system",
                                          "crash", "stats", "security", "kernel"};
  const std::uint64_t buffer = value_in(line, tag::log::buffer);
  row.context(field_name::buffer, FieldType::text,
              row.batch().store(buffer < std::size(buffers) ? std::string(buffers[buffer])
                                                            : std::to_string(buffer)));
  row.context(field_name::pid, FieldType::signed_integer, value_in(line, tag::log::pid));
  row.context(field_name::tid, FieldType::signed_integer, value_in(line, tag::log::tid));
  row.context(field_name::uid, FieldType::signed_integer, value_in(line, tag::log::uid));
  // Binary events have no priority, and logcat shows them as "info".
  constexpr std::uint64_t info = 4;
  const std::uint64_t priority = value_in(line, tag::log::priority);
  row.field(field_name::priority, FieldType::unsigned_integer, priority == 0 ? info : priority);
  row.text(field_name::tag, bytes_in(line, tag::log::label));
  row.text(field_name::message, bytes_in(line, tag::log::message));
  ProtoReader in(line);
  while (in.next()) {
    if (in.tag() == tag::log::argument) {
      add_log_argument(row, in.bytes());
    }
  }
  return !in.malformed();
}

}  // namespace

unsigned add_log_rows(Walker& walker, RowBuilder& row, StampConverter& convert) {
  const Packet& packet = walker.packet();
  unsigned malformed = 0;
  for (ProtoReader in(packet.envelope->payload); in.next();) {
    if (in.tag() == tag::log::line) {
      row.begin(&log_event_name);
      malformed += add_log_fields(row, in.bytes()) ? 0 : 1;
      const Stamp stamp{value_in(in.bytes(), tag::log::timestamp),
                        walker.clock(clock_id::realtime)};
      row.finish(packet.sequence->stream, convert(stamp, packet.position, NoRoute::drop));
    }
  }
  return malformed;
}

}  // namespace tracebraid::perfetto::reader
