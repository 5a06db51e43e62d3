#pragma once

#include <cstdint>

#include "formats/ctf/decode/cursor.hpp"
#include "formats/ctf/decode/scaled_counter.hpp"
#include "formats/ctf/schema.hpp"
#include "model/gap.hpp"

namespace tracebraid::ctf {

/// About the input of one chunk.
inline constexpr std::uint64_t chunk_bytes = std::uint64_t{512} * 1024;

/// Neighbouring packets of one stream in one file. It can begin and end inside a packet.
struct Extent {
  const StreamFile* file = nullptr;
  std::uint64_t packet = 0;  ///< The offset of the packet that it begins with, or in.
  std::uint64_t begin = 0;   ///< In bits from the start of the file, like `end`.
  std::uint64_t end = 0;
  /// Bytes that the scan gave up on, and has reported. No reason means no gap.
  Gap gap_before;
  Gap gap_after;
  bool ends_in_cut_packet = false;

  [[nodiscard]] std::uint64_t size() const { return (end - begin) / 8; }
};

/// What one part of a stream needs to know of the parts before it.
struct StreamState {
  std::uint64_t time = 0;      ///< The clock's value, with its wraps counted.
  unsigned counter_bits = 64;  ///< Bits of a timestamp above these are ignored.
  const ScaledCounter* scale = nullptr;
  std::uint64_t last_event_time = 0;

  /// The end of the open packet; 0 if it is not known.
  std::uint64_t packet_end = 0;
  /// What the open packet promises of the times of its events.
  std::uint64_t earliest = 0;
  std::uint64_t latest = ~std::uint64_t{0};

  bool has_packet = false;
  std::uint64_t sequence_number = 0;
  std::uint64_t discarded_events = 0;
};

}  // namespace tracebraid::ctf
