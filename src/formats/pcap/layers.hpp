#pragma once

#include <array>

#include "formats/pcap/frame.hpp"

namespace tracebraid::pcap {

enum class Protocol : std::uint8_t { packet, tcp, udp, icmp, ptp, ntp, can, usb };

/// A packet's numeric fields, in the order in which events have them.
enum class Number : std::uint8_t {
  vlan,
  ethertype,
  protocol,
  sport,
  dport,
  type,
  code,
  id,
  seq,
  ack,
  flags,
  ttl,
  bus,
  device,
  endpoint,
  status,
  size,
};
inline constexpr std::size_t number_count = static_cast<std::size_t>(Number::size) + 1;

/// What a timeline and matching need of a packet's headers. A header that is cut short or malformed
/// stays part of the payload of the layer below.
class Layers {
public:
  Layers(const Frame& frame, const Interface& interface);

  /// Bit `n` is set if the packet has Number `n`.
  [[nodiscard]] std::uint32_t numbers() const { return present_; }
  [[nodiscard]] std::uint64_t operator[](Number number) const {
    return values_[static_cast<std::size_t>(number)];
  }

  Protocol protocol = Protocol::packet;
  Direction direction;
  Bytes source;  ///< An IP address, or else a MAC address, or nothing.
  Bytes destination;
  std::string_view kind;  ///< Of a CAN frame, a USB request or a time protocol's message.
  Bytes payload;          ///< As much as was captured of `Number::size` bytes.

private:
  void set(Number number, std::uint64_t value) {
    present_ |= 1U << static_cast<unsigned>(number);
    values_[static_cast<std::size_t>(number)] = value;
  }
  template <std::unsigned_integral T>
  [[nodiscard]] T get(std::size_t offset) const {
    return load_big<T>(payload.data() + offset);
  }
  void strip(std::size_t header_size);
  void limit(std::size_t size);

  void read_link(const Interface& interface);
  void read_ethernet();
  void read_cooked(const Interface& interface);
  void read_ethertype(std::uint16_t type);
  void read_ip();
  void read_ipv4();
  void read_ipv6();
  void read_transport(std::uint8_t number);
  void read_tcp();
  void read_udp();
  void read_icmp(bool is_version_6);
  void read_ntp();
  void read_ptp();
  void read_can(bool is_big_endian);
  void read_usb(const Interface& interface);

  std::size_t size_;  // Of `payload` on the wire.
  std::uint32_t present_ = 0;
  std::array<std::uint64_t, number_count> values_;
};

}  // namespace tracebraid::pcap
