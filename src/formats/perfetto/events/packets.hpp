#pragma once

#include <cstdint>

#include "formats/perfetto/events/raw_fields.hpp"
#include "formats/perfetto/write/layout.hpp"
#include "formats/perfetto/write/proto_writer.hpp"

namespace tracebraid::perfetto::events {

/// TracePacket.
namespace packet {
inline constexpr std::uint32_t ftrace_events = 1;
inline constexpr std::uint32_t process_tree = 2;
inline constexpr std::uint32_t timestamp = 8;
inline constexpr std::uint32_t sequence_id = 10;
inline constexpr std::uint32_t track_event = 11;
inline constexpr std::uint32_t interned_data = 12;
inline constexpr std::uint32_t sequence_flags = 13;
inline constexpr std::uint32_t track_descriptor = 60;
inline constexpr std::uint32_t machine_id = 98;

inline constexpr std::uint32_t state_cleared = 1;
inline constexpr std::uint32_t needs_state = 2;
}  // namespace packet

/// A packet on one of a machine's sequences. `fill()` writes its other fields.
template <typename Fill>
[[gnu::always_inline]] inline void write_packet_on(std::uint32_t sequence, ProtoWriter& out,
                                                   const Layout& layout, std::uint32_t machine,
                                                   Time time, Fill&& fill) {
  const std::size_t start = out.open(1);
  char* at = out.buffer().room(3 * number_room);
  *at = packet::timestamp << 3U;
  at = put_varint(at + 1, layout.stamp(time));
  at = put_number(at, packet::sequence_id, sequence);
  if (machine != 0) {
    at = put_number(at, packet::machine_id, machine);
  }
  out.buffer().commit(at);
  fill();
  out.close(start);
}

/// The same on its sequence of converted events.
template <typename Fill>
[[gnu::always_inline]] inline void write_packet(ProtoWriter& out, const Layout& layout,
                                                std::uint32_t machine, Time time, Fill&& fill) {
  write_packet_on(layout.own_sequence + 1, out, layout, machine, time, fill);
}

}  // namespace tracebraid::perfetto::events
