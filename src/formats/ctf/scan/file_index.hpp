#pragma once

#include <cstdint>
#include <vector>

#include "base/diagnostics.hpp"
#include "formats/ctf/decode/extent.hpp"

namespace tracebraid::ctf {

/// An extent with what the heads of its packets say. Their times and numbers only go forward.
struct PacketRun {
  Extent extent;
  PacketHead first;
  PacketHead last;
  std::uint64_t packets = 1;
  std::uint64_t latest_end_time = 0;
  /// Each packet has two whole timestamps in the right order, so they bound its events.
  bool is_timed = false;
  bool follows_banner = false;       ///< The device may have restarted here.
  std::uint64_t repeated_until = 0;  ///< As in `StreamFile::repeated_packets`.

  [[nodiscard]] static PacketRun of(const StreamFile& file, const PacketHead& head);
  /// Takes in `next` if it simply goes on from here and this run is smaller than `group_bytes`.
  bool absorb(const PacketRun& next, std::uint64_t group_bytes);
};

/// Whether `next` is a later packet of the same stream, as far as its head tells.
[[nodiscard]] bool comes_after(const PacketHead& previous, const PacketHead& next);

/// Finds the readable parts of a file, in runs of about `group_bytes`, and reports the rest. It
/// reads only the heads of packets, unless the file has no packets.
[[nodiscard]] std::vector<PacketRun> index_file(const StreamFile& file, std::uint64_t group_bytes,
                                                Diagnostics& diagnostics);

/// The first offset from `offset` on whose byte is not zero, or the size of the file.
[[nodiscard]] std::uint64_t skip_zeros(Cursor& cursor, std::uint64_t offset);

}  // namespace tracebraid::ctf
