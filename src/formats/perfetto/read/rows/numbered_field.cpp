#include "formats/perfetto/read/rows/event_rows.hpp"
#include "formats/perfetto/read/rows/proto_json.hpp"

namespace tracebraid::perfetto::reader {

void add_numbered_field(RowBuilder& row, ProtoReader in) {
  const std::string& number = row.name(std::to_string(in.field()));
  if (in.wire() != Wire::bytes) {
    const bool is_negative = in.wire() == Wire::varint && is_small_negative(in.value());
    row.field(number, is_negative ? FieldType::signed_integer : FieldType::unsigned_integer,
              in.value());
  } else if (is_plain_text(in.bytes())) {
    row.text(number, in.bytes());
  } else {
    row.json(number, [&](TextBuffer& out) { append_unknown_bytes(out, in.bytes()); });
  }
}

}  // namespace tracebraid::perfetto::reader
