#include "formats/perfetto/read/packets/packet_cursor.hpp"

#include <utility>

#include "base/diagnostics.hpp"
#include "formats/perfetto/read/packets/inflate.hpp"

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t header_room = 16;
/// Perfetto's writers keep a length in 28 bits.
constexpr std::uint64_t packet_limit = std::uint64_t{1} << 28U;
/// A longer packet is not read before its fields are seen to fit, so that a false length is cheap.
constexpr std::uint64_t trusted_length = std::uint64_t{16} * 1024;
constexpr int most_envelope_fields = 1024;
constexpr int convinced = 2;
/// Rows can take fifty times the room of their packet, which must not multiply with compression.
constexpr std::size_t inflated_events_limit = std::size_t{4} << 20U;
constexpr std::uint64_t free_inflated_bytes = std::uint64_t{512} << 20U;
constexpr std::uint64_t inflated_bytes_per_byte = 200;

constexpr std::string_view cut_code = "perfetto.truncated_packet";
constexpr std::string_view cut_cause = "the file ends inside a packet";
constexpr std::string_view block_code = "perfetto.broken_compression";

bool starts_like_its_compression(const Envelope& envelope) {
  return envelope.payload.starts_with(envelope.kind == payload::zstd ? "\x28\xB5\x2F\xFD" : "\x78");
}

bool holds_events(const Envelope& envelope) {
  return envelope.kind == payload::track_event || envelope.kind == payload::ftrace ||
         envelope.kind == payload::android_log;
}

}  // namespace

PacketCursor::PacketCursor(const InputFile& file, PacketOffset start, std::size_t read_size)
    : file_(file), read_size_(read_size), offset_(start.offset), block_start_(start.inner) {}

PacketCursor::Step PacketCursor::next_with_care() {
  while (block_at_ >= block_.size() && !block_is_cut_) {
    if (const std::optional<Step> step = next_in_file()) {
      return *step;
    }
  }
  return next_in_block();
}

/// All that the window holds from `offset` on: at least `count` bytes, unless the file ends first.
std::string_view PacketCursor::bytes_at(std::uint64_t offset, std::size_t count) {
  offset = std::min(offset, file_.size());
  count = std::min<std::uint64_t>(count, file_.size() - offset);
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) [[unlikely]] {
    const std::size_t size =
        std::min<std::uint64_t>(std::max(count, read_size_), file_.size() - offset);
    window_.clear();
    window_.extend(file_.read(offset, {reinterpret_cast<std::uint8_t*>(window_.room(size)), size}));
    window_offset_ = offset;
  }
  return view(window_).substr(offset - window_offset_);
}

std::optional<PacketCursor::Header> PacketCursor::header_at(std::uint64_t offset) {
  const std::string_view bytes = bytes_at(offset, header_room);
  if (!bytes.starts_with(packet_byte)) {
    return std::nullopt;
  }
  const char* at = bytes.data() + 1;
  std::uint64_t length = 0;
  if (!read_varint(at, bytes.data() + bytes.size(), length) || length > packet_limit) {
    return std::nullopt;
  }
  const std::uint64_t body = offset + (at - bytes.data());
  return Header{body, body + length};
}

bool PacketCursor::fields_fill(Header header) const {
  std::uint64_t offset = header.body;
  for (int count = 0; offset < header.end && count < most_envelope_fields; ++count) {
    const std::string bytes = file_.read(offset, 2 * header_room);
    const char* at = bytes.data();
    const char* end = at + bytes.size();
    std::uint64_t tag = 0;
    std::uint64_t length = 0;
    if (ProtoReader in(bytes); in.next()) {
      offset += in.raw().size();
    } else if (read_varint(at, end, tag) && tag == packed(static_cast<Tag>(tag)) &&
               read_varint(at, end, length) && length <= packet_limit) {
      offset += (at - bytes.data()) + length;
    } else {
      return false;
    }
  }
  return offset == header.end;
}

bool PacketCursor::read_packet(Header header, Envelope& envelope) {
  const std::uint64_t length = header.end - header.body;
  const bool at_hand = header.end <= window_offset_ + window_.size();
  if (!at_hand &&
      (header.end > file_.size() || (length > trusted_length && !fields_fill(header)))) {
    return false;
  }
  const std::string_view bytes = bytes_at(header.body, length);
  return bytes.size() >= length && parse_envelope({bytes.data(), length}, envelope);
}

/// Nothing, if it has entered a compressed packet.
std::optional<PacketCursor::Step> PacketCursor::next_in_file() {
  if (offset_ >= file_.size()) {
    return Step::end;
  }
  packet_offset_ = {offset_, 0};
  inflated_ = false;
  const std::optional<Header> header = header_at(offset_);
  if (const auto swallowed = header ? find_swallowed_packet(*header) : std::nullopt) {
    offset_ = *swallowed;
    return lose(cut_code, "a packet breaks off where the next begins",
                offset_ - packet_offset_.offset);
  }
  if (header && read_packet(*header, envelope_)) [[likely]] {
    offset_ = header->end;
    return envelope_.is_compressed() ? open_block(header->end) : Step::packet;
  }

  offset_ = find_packets(offset_ + 1, file_.size());
  const bool is_cut = offset_ == file_.size() &&
                      (header ? header->end > file_.size()
                              : offset_ - packet_offset_.offset < header_room &&
                                    bytes_at(packet_offset_.offset, 1).starts_with(packet_byte));
  if (is_cut && header && open_cut_block(*header)) {
    return std::nullopt;
  }
  return is_cut ? lose(cut_code, cut_cause, offset_ - packet_offset_.offset)
                : lose("perfetto.garbage", "these bytes are no trace packets",
                       offset_ - packet_offset_.offset);
}

std::optional<PacketCursor::Step> PacketCursor::open_block(std::uint64_t end) {
  const Inflated result = inflate_payload(envelope_.kind, envelope_.payload, block_);
  block_at_ = std::exchange(block_start_, 0);
  inflated_bytes_ += block_.size();
  if (inflated_bytes_ > free_inflated_bytes + inflated_bytes_per_byte * file_.size()) {
    refuse(
        {.file = file_.name(),
         .offset = packet_offset_.offset,
         .cause = "its compressed packets expand past the limit of 512 MiB plus 200 times its size",
         .advice = "If it is a real trace, expand it with `traceconv decompress_packets`"});
  }
  if (result == Inflated::whole) {
    return std::nullopt;
  }
  block_.clear();
  // Bytes that are missing from it make its length reach into the packets after it.
  offset_ = end == file_.size() || packets_begin_at(end)
                ? end
                : find_packets(packet_offset_.offset + 1, end);
  return lose(block_code,
              result == Inflated::too_large ? "a compressed packet holds more than 64 MiB"
                                            : "a compressed packet is damaged",
              offset_ - packet_offset_.offset);
}

/// The packets before the cut in a compressed packet are as good as any.
bool PacketCursor::open_cut_block(Header header) {
  std::string_view rest = bytes_at(header.body, inflated_limit);
  ProtoReader in(rest);
  while (in.next()) {
    rest.remove_prefix(in.raw().size());
  }
  const char* at = rest.data();
  const char* end = at + rest.size();
  std::uint64_t tag = 0;
  std::uint64_t length = 0;
  if (!read_varint(at, end, tag) || !read_varint(at, end, length) ||
      (tag != bytes_tag(payload::deflate) && tag != bytes_tag(payload::zstd))) {
    return false;
  }
  block_is_cut_ =
      inflate_payload(field_of(static_cast<Tag>(tag)), {at, end}, block_) == Inflated::cut_short;
  block_.truncate(block_is_cut_ ? block_.size() : 0);
  block_at_ = std::exchange(block_start_, 0);
  return block_is_cut_;
}

PacketCursor::Step PacketCursor::next_in_block() {
  const std::string_view rest = view(block_).substr(std::min(block_at_, block_.size()));
  packet_offset_.inner = static_cast<std::uint32_t>(block_at_);
  inflated_ = true;
  ProtoReader in(rest);
  if (!in.next() || in.tag() != packet_byte) {
    block_at_ = block_.size();
    return std::exchange(block_is_cut_, false)
               ? lose(cut_code, cut_cause, rest.size())
               : lose(block_code, "a compressed packet holds bytes that are no packets",
                      rest.size());
  }
  block_at_ += in.raw().size();
  if (!parse_envelope(in.bytes(), envelope_)) {
    return lose(block_code, "a compressed packet holds a malformed packet", in.raw().size());
  }
  if (envelope_.is_compressed()) {
    return lose(block_code, "a compressed packet holds another, which the format forbids",
                in.raw().size());
  }
  if (envelope_.bytes.size() > inflated_events_limit && holds_events(envelope_)) {
    return lose(block_code, "a compressed packet holds one with more than 4 MiB of events",
                in.raw().size());
  }
  return Step::packet;
}

PacketCursor::Step PacketCursor::lose(std::string_view code, std::string_view cause,
                                      std::uint64_t bytes) {
  loss_ = {code, cause, packet_offset_.offset, bytes};
  return Step::loss;
}

/// A point for a sequence id and a point for a known payload that parses, in a packet with nothing
/// strange in it. Moves `offset` past the packet.
int PacketCursor::conviction(std::uint64_t& offset) {
  const std::optional<Header> header = header_at(offset);
  Envelope envelope;
  if (!header || !read_packet(*header, envelope) || envelope.has_unknown_scalar) {
    return 0;
  }
  offset = header->end;
  if (envelope.is_compressed()) {
    return starts_like_its_compression(envelope) ? convinced : 0;
  }
  return (envelope.sequence_id != 0 ? 1 : 0) +
         (is_known_payload(envelope.kind) && is_message(envelope.payload) ? 1 : 0);
}

bool PacketCursor::packets_begin_at(std::uint64_t offset) {
  const int first = conviction(offset);
  return first >= convinced || (first > 0 && (offset == file_.size() || conviction(offset) > 0));
}

/// A packet that has lost bytes may still parse, with the head of the next for its tail. Then no
/// packet follows it, but one begins inside it and reaches beyond.
std::optional<std::uint64_t> PacketCursor::find_swallowed_packet(Header header) {
  Envelope envelope;
  if (header.end >= file_.size() || !read_packet(header, envelope) || envelope.is_compressed() ||
      header_at(header.end)) {
    return std::nullopt;
  }
  for (std::uint64_t start = find_packets(header.body, header.end); start < header.end;
       start = find_packets(start + 1, header.end)) {
    std::uint64_t end = start;
    if (conviction(end) >= convinced && end > header.end &&
        (end == file_.size() || packets_begin_at(end))) {
      return start;
    }
  }
  return std::nullopt;
}

/// The first offset in the range where packets begin, or else `until`.
std::uint64_t PacketCursor::find_packets(std::uint64_t from, std::uint64_t until) {
  while (from < until) {
    const std::string_view bytes = bytes_at(from, 1).substr(0, until - from);
    if (bytes.empty()) {
      break;  // The file has shrunk.
    }
    const std::size_t found = bytes.find(packet_byte);
    if (found == std::string_view::npos) {
      from += bytes.size();
    } else if (packets_begin_at(from + found)) {
      return from + found;
    } else {
      from += found + 1;
    }
  }
  return until;
}

bool PacketCursor::looks_like_trace(const InputFile& file, std::uint64_t reach) {
  PacketCursor cursor(file, {}, InputFile::head_size);
  reach = std::min(reach, file.size());
  if (cursor.find_packets(0, reach) < reach) {
    return true;
  }
  // Packets of kinds that we do not know may come first, and a file may be cut early.
  constexpr int most_packets = 16;
  std::uint64_t offset = 0;
  for (int count = 0; count < most_packets; ++count) {
    const std::optional<Header> header = cursor.header_at(offset);
    if (header && header->end > file.size()) {
      return cursor.open_cut_block(*header) && !cursor.block_.empty();
    }
    if (!header || !cursor.read_packet(*header, cursor.envelope_)) {
      return false;
    }
    if (cursor.conviction(offset) > 0) {
      return true;
    }
    offset = header->end;
  }
  return false;
}

}  // namespace tracebraid::perfetto::reader
