#include "formats/pcap/layers.hpp"

#include <algorithm>
#include <cassert>

namespace tracebraid::pcap {
namespace {

namespace ethertype {
constexpr std::uint16_t can = 0x000C;  // These two exist only in Linux's cooked headers.
constexpr std::uint16_t can_fd = 0x000D;
constexpr std::uint16_t ipv4 = 0x0800;
constexpr std::uint16_t vlan = 0x8100;
constexpr std::uint16_t ipv6 = 0x86DD;
constexpr std::uint16_t service_vlan = 0x88A8;
constexpr std::uint16_t ptp = 0x88F7;
constexpr std::uint16_t old_service_vlan = 0x9100;
}  // namespace ethertype

namespace ip {
constexpr std::uint8_t hop_by_hop = 0;
constexpr std::uint8_t icmp = 1;
constexpr std::uint8_t tcp = 6;
constexpr std::uint8_t udp = 17;
constexpr std::uint8_t routing = 43;
constexpr std::uint8_t fragment = 44;
constexpr std::uint8_t icmp6 = 58;
constexpr std::uint8_t destination_options = 60;
}  // namespace ip

constexpr std::uint16_t ntp_port = 123;
constexpr std::uint16_t ptp_event_port = 319;
constexpr std::uint16_t ptp_general_port = 320;

}  // namespace

Layers::Layers(const Frame& frame, const Interface& interface)
    : direction(frame.direction),
      payload(frame.data),
      size_(std::max<std::size_t>(frame.length, frame.data.size())) {
  read_link(interface);
  set(Number::size, size_);
}

void Layers::strip(std::size_t header_size) {
  assert(header_size <= size_);
  payload = payload.subspan(std::min(header_size, payload.size()));
  size_ -= header_size;
}

/// Leaves out padding and checksums that follow.
void Layers::limit(std::size_t size) {
  size_ = std::min(size_, size);
  payload = payload.first(std::min(size_, payload.size()));
}

void Layers::read_link(const Interface& interface) {
  switch (interface.link) {
    case LinkType::ethernet: read_ethernet(); break;
    case LinkType::linux_sll:
    case LinkType::linux_sll2: read_cooked(interface); break;
    case LinkType::null:
    case LinkType::loop:
      // Systems differ in the family's numbers and byte order, and IP tells its version itself.
      strip(std::min<std::size_t>(4, size_));
      [[fallthrough]];
    case LinkType::raw:
    case LinkType::raw_as_on_most_systems:
    case LinkType::raw_as_on_openbsd:
    case LinkType::ipv4:
    case LinkType::ipv6: read_ip(); break;
    case LinkType::can_socketcan: read_can(true); break;
    case LinkType::usb_linux:
    case LinkType::usb_linux_mmapped: read_usb(interface); break;
  }
}

void Layers::read_ethernet() {
  constexpr std::size_t header_size = 14;
  if (payload.size() >= header_size) {
    destination = payload.subspan(0, 6);
    source = payload.subspan(6, 6);
    const auto type = get<std::uint16_t>(12);
    strip(header_size);
    read_ethertype(type);
  }
}

void Layers::read_cooked(const Interface& interface) {
  constexpr std::uint8_t outgoing = 4;
  const bool is_second = interface.link == LinkType::linux_sll2;
  const std::size_t header_size = is_second ? 20 : 16;
  if (payload.size() < header_size) {
    return;
  }
  direction = payload[is_second ? 10 : 1] == outgoing ? Direction::out : Direction::in;
  if (payload[is_second ? 11 : 5] == 6) {
    source = payload.subspan(is_second ? 12 : 6, 6);
  }
  const auto type = get<std::uint16_t>(is_second ? 0 : 14);
  strip(header_size);
  if (type == ethertype::can || type == ethertype::can_fd) {
    read_can(interface.is_big_endian);
  } else {
    read_ethertype(type);
  }
}

void Layers::read_ethertype(std::uint16_t type) {
  while ((type == ethertype::vlan || type == ethertype::service_vlan ||
          type == ethertype::old_service_vlan) &&
         payload.size() >= 4) {
    set(Number::vlan, get<std::uint16_t>(0) & 0x0FFFU);
    type = get<std::uint16_t>(2);
    strip(4);
  }
  if (type == ethertype::ipv4 || type == ethertype::ipv6) {
    read_ip();
  } else if (type == ethertype::ptp) {
    read_ptp();
  } else {
    set(Number::ethertype, type);
  }
}

void Layers::read_ip() {
  if (payload.size() >= 20 && payload[0] >> 4U == 4) {
    read_ipv4();
  } else if (payload.size() >= 40 && payload[0] >> 4U == 6) {
    read_ipv6();
  }
}

void Layers::read_ipv4() {
  const std::size_t header_size = 4 * (payload[0] & 0x0FU);
  // A sender that leaves segmentation to its network card may leave the length at 0.
  const std::size_t total = get<std::uint16_t>(2) == 0 ? size_ : get<std::uint16_t>(2);
  if (header_size < 20 || header_size > std::min(total, size_)) {
    return;
  }
  const bool is_later_fragment = (get<std::uint16_t>(6) & 0x1FFFU) != 0;
  const std::uint8_t next = payload[9];
  set(Number::id, get<std::uint16_t>(4));
  set(Number::ttl, payload[8]);
  source = payload.subspan(12, 4);
  destination = payload.subspan(16, 4);
  limit(total);
  strip(header_size);
  read_transport(is_later_fragment ? ip::fragment : next);
}

void Layers::read_ipv6() {
  std::uint8_t next = payload[6];
  const std::size_t stated_size = get<std::uint16_t>(4);
  set(Number::ttl, payload[7]);
  source = payload.subspan(8, 16);
  destination = payload.subspan(24, 16);
  strip(40);
  limit(stated_size == 0 ? size_ : stated_size);
  while (payload.size() >= 8) {
    const bool is_first_fragment = next == ip::fragment && get<std::uint16_t>(2) >> 3U == 0;
    const bool has_options =
        next == ip::hop_by_hop || next == ip::routing || next == ip::destination_options;
    const std::size_t header_size = has_options ? 8 * (payload[1] + 1U) : 8;
    if (!(is_first_fragment || has_options) || header_size > size_) {
      break;
    }
    next = payload[0];
    strip(header_size);
  }
  read_transport(next);
}

void Layers::read_transport(std::uint8_t number) {
  if (number == ip::tcp) {
    read_tcp();
  } else if (number == ip::udp) {
    read_udp();
  } else if (number == ip::icmp || number == ip::icmp6) {
    read_icmp(number == ip::icmp6);
  }
  if (protocol == Protocol::packet) {
    set(Number::protocol, number);
  }
}

void Layers::read_tcp() {
  constexpr std::size_t through_flags = 14;
  const std::size_t header_size = payload.size() < through_flags ? 0 : 4 * (payload[12] >> 4U);
  if (header_size < 20 || header_size > size_) {
    return;
  }
  protocol = Protocol::tcp;
  set(Number::sport, get<std::uint16_t>(0));
  set(Number::dport, get<std::uint16_t>(2));
  set(Number::seq, get<std::uint32_t>(4));
  set(Number::ack, get<std::uint32_t>(8));
  set(Number::flags, get<std::uint16_t>(12) & 0x01FFU);
  strip(header_size);
}

void Layers::read_udp() {
  if (payload.size() < 8) {
    return;
  }
  protocol = Protocol::udp;
  const auto from = get<std::uint16_t>(0);
  const auto to = get<std::uint16_t>(2);
  set(Number::sport, from);
  set(Number::dport, to);
  strip(8);
  if (from == ntp_port || to == ntp_port) {
    read_ntp();
  } else if (to == ptp_event_port || to == ptp_general_port) {
    read_ptp();
  }
}

void Layers::read_icmp(bool is_version_6) {
  if (payload.size() < 8) {
    return;
  }
  protocol = Protocol::icmp;
  const std::uint8_t type = payload[0];
  set(Number::type, type);
  set(Number::code, payload[1]);
  const bool is_echo = is_version_6 ? type == 128 || type == 129 : type == 8 || type == 0;
  if (is_echo) {
    set(Number::id, get<std::uint16_t>(4));
    set(Number::seq, get<std::uint16_t>(6));
  }
  strip(is_echo ? 8 : 4);
}

// A time protocol's message stays the payload, header and all.

void Layers::read_ntp() {
  static constexpr std::array<std::string_view, 8> modes{
      "reserved", "active", "passive", "client", "server", "broadcast", "control", "private"};
  if (!payload.empty()) {
    protocol = Protocol::ntp;
    kind = modes[payload[0] & 7U];
  }
}

void Layers::read_ptp() {
  static constexpr std::array<std::string_view, 16> types{"sync",
                                                          "delay_req",
                                                          "pdelay_req",
                                                          "pdelay_resp",
                                                          "reserved",
                                                          "reserved",
                                                          "reserved",
                                                          "reserved",
                                                          "follow_up",
                                                          "delay_resp",
                                                          "pdelay_resp_follow_up",
                                                          "announce",
                                                          "signaling",
                                                          "management",
                                                          "reserved",
                                                          "reserved"};
  constexpr std::size_t header_size = 34;
  protocol = Protocol::ptp;
  if (payload.size() >= header_size && (payload[1] & 0x0FU) == 2) {
    kind = types[payload[0] & 0x0FU];
    set(Number::seq, get<std::uint16_t>(30));
    limit(std::max<std::size_t>(header_size, get<std::uint16_t>(2)));
  }
}

void Layers::read_can(bool is_big_endian) {
  // CAN XL has a flag where the others have their length, and another layout.
  if (payload.size() < can::header_size || payload[4] > can::fd_data_size) {
    return;
  }
  protocol = Protocol::can;
  const auto id = load_in_order<std::uint32_t>(payload.data(), is_big_endian);
  const bool is_remote = (id & can::remote_flag) != 0;
  const std::size_t data_size = is_remote ? 0 : payload[4];
  kind = (id & can::error_flag) != 0      ? "error"
         : is_remote                      ? "remote"
         : (id & can::extended_flag) != 0 ? "extended"
                                          : "standard";
  set(Number::id, id & can::id_mask);
  strip(can::header_size);
  limit(data_size);
}

void Layers::read_usb(const Interface& interface) {
  constexpr std::size_t descriptor_size = 16;  // One for each part of an isochronous transfer.
  const bool is_mapped = interface.link == LinkType::usb_linux_mmapped;
  const std::size_t header_size = is_mapped ? 64 : 48;
  if (payload.size() < header_size) {
    return;
  }
  const auto word = [&](std::size_t offset) {
    return load_in_order<std::uint32_t>(&payload[offset], interface.is_big_endian);
  };
  protocol = Protocol::usb;
  kind = payload[8] == 'S' ? "submit" : payload[8] == 'C' ? "complete" : "error";
  set(Number::id, load_in_order<std::uint64_t>(payload.data(), interface.is_big_endian));
  set(Number::endpoint, payload[10]);
  set(Number::device, payload[11]);
  set(Number::bus, load_in_order<std::uint16_t>(&payload[12], interface.is_big_endian));
  set(Number::status, static_cast<std::uint64_t>(sign_extend(word(28), 32)));
  const bool has_descriptors = is_mapped && payload[9] == 0;
  strip(std::min(size_, header_size + (has_descriptors ? descriptor_size * word(60) : 0)));
}

}  // namespace tracebraid::pcap
