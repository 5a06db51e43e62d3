#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "model/time.hpp"

namespace tracebraid::pcap {

/// As in tcpdump.org's list. A capture may have any other number.
enum class LinkType : std::uint16_t {
  null = 0,
  ethernet = 1,
  raw_as_on_most_systems = 12,
  raw_as_on_openbsd = 14,
  raw = 101,
  loop = 108,
  linux_sll = 113,
  usb_linux = 189,
  usb_linux_mmapped = 220,
  can_socketcan = 227,
  ipv4 = 228,
  ipv6 = 229,
  linux_sll2 = 276,
};

struct Interface {
  std::string name;
  LinkType link = LinkType::ethernet;
  std::uint32_t snap_length = 0;  ///< 0: no limit.
  std::uint64_t tick = 1;         ///< In nanoseconds, rounded up.
  /// Some link types have their header in the byte order of the machine that captured.
  bool is_big_endian = false;
};

/// The clock of all packets. Any others are those of time servers.
inline constexpr ClockIndex capture_clock = 0;

/// The values are pcapng's.
enum class Direction : std::uint8_t { unknown, in, out };

/// One captured packet.
struct Frame {
  Bytes data;
  std::uint32_t length = 0;  ///< On the wire; `data` may be only its start.
  std::uint32_t interface = 0;
  std::optional<Reading> time;  ///< In nanoseconds.
  Direction direction = Direction::unknown;
  std::string_view comment;
};

template <std::unsigned_integral T>
[[nodiscard]] T load_in_order(const void* at, bool is_big_endian) {
  return is_big_endian ? load_big<T>(at) : load_little<T>(at);
}

/// Linux's `struct can_frame` and `struct canfd_frame`.
namespace can {
inline constexpr std::uint32_t extended_flag = 0x80000000;
inline constexpr std::uint32_t remote_flag = 0x40000000;
inline constexpr std::uint32_t error_flag = 0x20000000;
inline constexpr std::uint32_t id_mask = 0x1FFFFFFF;
inline constexpr std::uint8_t fd_flag = 0x04;
inline constexpr std::size_t header_size = 8;
inline constexpr std::size_t classic_data_size = 8;
inline constexpr std::size_t fd_data_size = 64;
}  // namespace can

}  // namespace tracebraid::pcap
