#include "formats/perfetto/write/recognise.hpp"

#include "formats/perfetto/read/packets/inflate.hpp"
#include "formats/perfetto/read/packets/proto_reader.hpp"
#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto {
namespace {

/// What the first field of `message` holds, as far as it is there, if that field is `field`.
std::string_view first_field_content(std::string_view message, std::uint32_t field) {
  const char* at = message.data();
  const char* const end = at + message.size();
  std::uint64_t tag = 0;
  std::uint64_t length = 0;
  const bool is_that_field = reader::read_varint(at, end, tag) && tag == reader::bytes_tag(field) &&
                             reader::read_varint(at, end, length);
  return is_that_field ? std::string_view(at, end).substr(0, length) : std::string_view();
}

}  // namespace

// A merged trace begins with a snapshot that no tracer can take: BOOTTIME, MONOTONIC,
// MONOTONIC_COARSE and MONOTONIC_RAW all read 0.
bool is_merged_trace(const InputFile& file) {
  using namespace std::string_view_literals;
  constexpr auto clocks_at_zero =
      "\x0A\x04\x08\x06\x10\x00\x0A\x04\x08\x03\x10\x00"
      "\x0A\x04\x08\x04\x10\x00\x0A\x04\x08\x05\x10\x00"sv;
  constexpr std::uint32_t trace_packet = 1;

  const std::string head = file.head();
  std::string_view packet = first_field_content(head, trace_packet);
  TextBuffer inflated;
  if (const std::string_view deflated = first_field_content(packet, reader::payload::deflate);
      !deflated.empty()) {
    static_cast<void>(reader::inflate_payload(reader::payload::deflate, deflated, inflated));
    packet = first_field_content(view(inflated), trace_packet);
  }
  for (reader::ProtoReader fields(packet); fields.next();) {
    if (first_field_content(fields.raw(), reader::payload::clock_snapshot)
            .starts_with(clocks_at_zero)) {
      return true;
    }
  }
  return false;
}

}  // namespace tracebraid::perfetto
