#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto::reader {

/// What a TracePacket says around its payload.
struct Envelope {
  std::string_view bytes;  ///< The whole packet.
  std::string_view payload;
  std::uint64_t timestamp = 0;
  std::uint32_t kind = 0;  ///< The payload's field, or 0.
  std::uint32_t sequence_id = 0;
  std::uint32_t clock_id = 0;  ///< It parts the other ids, or one slow load would fetch both.
  std::uint32_t machine_id = 0;
  bool has_timestamp = false;
  bool has_interned_data = false;
  bool has_defaults = false;
  bool clears_state = false;
  bool follows_dropped_packet = false;
  bool needs_state = false;
  bool is_first_on_sequence = false;
  bool has_unknown_scalar = false;

  [[nodiscard]] bool changes_state() const {
    return has_interned_data || has_defaults || clears_state || follows_dropped_packet;
  }
  [[nodiscard]] bool is_compressed() const {
    return kind == payload::deflate || kind == payload::zstd;
  }
};

/// False if `packet` is malformed.
[[nodiscard]] bool parse_envelope(std::string_view packet, Envelope& envelope);

[[nodiscard]] bool is_known_payload(std::uint32_t kind);
/// As in Perfetto's schema, or "field_N".
[[nodiscard]] std::string payload_name(std::uint32_t kind);

}  // namespace tracebraid::perfetto::reader
