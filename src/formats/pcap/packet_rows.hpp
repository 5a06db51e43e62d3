#pragma once

#include "formats/pcap/layers.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::pcap {

/// The context field that holds a packet's number in its file, from 1 as in Wireshark.
inline constexpr std::string_view frame_field = "frame";

/// Adds packets to one batch as events.
class PacketRows {
public:
  PacketRows(ClassRegistry& classes, NamePool& names, Batch& batch, std::size_t payload_bytes)
      : rows_(classes, names, batch), payload_bytes_(payload_bytes) {}

  void add(const Frame& frame, const Interface& interface, std::uint64_t number);

private:
  struct KnownAddress {
    Bytes bytes;
    Slot text = 0;
  };

  Slot text_of(Bytes address);

  RowBuilder rows_;
  std::size_t payload_bytes_;
  /// A capture has few addresses and many packets, so rows share their text.
  std::array<KnownAddress, 256> addresses_{};
};

}  // namespace tracebraid::pcap
