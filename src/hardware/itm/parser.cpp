#include "hardware/itm/parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "hardware/isa/exceptions.hpp"

namespace tracebraid::coresight::itm {
namespace {

using PacketKind = Packet::Kind;

constexpr std::size_t sync_zeros = 5;
constexpr unsigned low_time_bits = 26;

/// Random bytes pass for so many bytes of packets about once in 100,000 tries.
constexpr std::size_t trial_bytes = 64;

Packet hardware_packet(std::uint8_t id, std::uint8_t size, std::uint64_t data) {
  const auto comparator = static_cast<std::uint8_t>(id >> 1U & 3U);
  if (id == 0 && size == 1 && data < 0x40) {
    return {PacketKind::counter_wrap, 0, size, false, data};
  }
  if (const auto action = static_cast<std::uint8_t>(data >> 12U & 3U);
      id == 1 && size == 2 && action != 0) {
    return {PacketKind::exception, action, size, false, data & 0x1FFU};
  }
  if (id == 2 && size == 4) {
    return {PacketKind::pc_sample, 0, size, false, data};
  }
  if (id == 2 && size == 1 && (data == 0 || data == 0xFF)) {
    return {data == 0 ? PacketKind::sleep : PacketKind::prohibited, 0, size, false, data};
  }
  if (id == 3 && size == 1) {
    return {PacketKind::pmu_overflow, 0, size, false, data};
  }
  if (id >= 8 && id < 16) {
    const PacketKind even = size == 1 && data == 1 ? PacketKind::watch_match : PacketKind::watch_pc;
    return {id % 2 == 0 ? even : PacketKind::watch_address, comparator, size, false, data};
  }
  if (id >= 16 && id < 24) {
    return {PacketKind::watch_value, comparator, size, id % 2 != 0, data};
  }
  return {PacketKind::unknown_hardware, id, size, false, data};
}

/// A value of at most four bytes, the last of which must say so.
std::uint64_t read_short_value(Cursor& cursor) {
  const std::uint64_t value = cursor.continued(29).value;
  if (value >> 28U != 0) {
    cursor.fail("a timestamp that is too long");
  }
  return value;
}

Packet parse_extension(unsigned header, Cursor& cursor) {
  const std::uint64_t low = header >> 4U & 7U;
  if ((header & 0x84U) == 0) {
    return {.kind = PacketKind::port_page, .value = low};
  }
  return {.kind = PacketKind::extension,
          .value = header < 0x80 ? low : cursor.continued(29).value << 3U | low};
}

/// Well formed, and of a kind that the architecture gives a meaning.
bool is_plausible(const Packet& packet, const Cursor& cursor) {
  return cursor.fault() == nullptr && packet.kind != PacketKind::unknown_hardware &&
         packet.kind != PacketKind::extension;
}

}  // namespace

SyncSearch Parser::find_start(Bytes bytes, bool is_last) const {
  for (std::size_t start = 0; start < bytes.size(); ++start) {
    const std::uint8_t* first = bytes.data() + start;
    Cursor cursor(first, bytes.data() + bytes.size());
    for (std::size_t packets = 0;; ++packets) {
      const Packet packet = parse(cursor);
      if (cursor.is_short()) {
        return {start, is_last && packets != 0};
      }
      if (!is_plausible(packet, cursor)) {
        break;
      }
      if (packet.kind == PacketKind::sync || packet.kind == PacketKind::padding ||
          static_cast<std::size_t>(cursor.at() - first) >= trial_bytes) {
        return {start, true};
      }
    }
  }
  return {bytes.size(), false};
}

Packet Parser::parse(Cursor& cursor) const {
  const unsigned header = cursor.byte();
  if (const unsigned size_code = header & 3U; size_code != 0) {
    const auto size = static_cast<std::uint8_t>(1U << (size_code - 1));
    const auto id = static_cast<std::uint8_t>(header >> 3U);
    const std::uint64_t data = cursor.little(size);
    return (header & 4U) != 0
               ? hardware_packet(id, size, data)
               : Packet{PacketKind::stimulus, static_cast<std::uint8_t>(page_ * 32 + id), size,
                        false, data};
  }
  if ((header & 8U) != 0) {
    return parse_extension(header, cursor);
  }
  if (header == 0x00) {
    return {!cursor.is_short() && cursor.sync(sync_zeros) ? PacketKind::sync : PacketKind::padding};
  }
  if (header == 0x70) {
    return {PacketKind::overflow};
  }
  if ((header & 0x8FU) == 0x00) {
    return {.kind = PacketKind::local_time, .value = header >> 4U};
  }
  if ((header & 0xCFU) == 0xC0) {
    return {.kind = PacketKind::local_time,
            .source = static_cast<std::uint8_t>(header >> 4U & 3U),
            .value = read_short_value(cursor)};
  }
  if (header == 0x94 || header == 0xB4) {
    return parse_global_time(header, cursor);
  }
  cursor.fail("a reserved packet header");
  return {};
}

Packet Parser::parse_global_time(unsigned header, Cursor& cursor) const {
  if (header == 0xB4) {
    const std::uint64_t high = cursor.continued(42).value << low_time_bits;
    return {.kind = PacketKind::global_time_high,
            .value = high | (global_time_ & low_bits(low_time_bits))};
  }
  const Cursor::Bits sent = cursor.continued(29);
  const Cursor::Bits time{sent.value & low_bits(low_time_bits),
                          std::min(sent.count, low_time_bits)};
  return {.kind = PacketKind::global_time_low,
          .source = static_cast<std::uint8_t>(bit_field(sent.value, 27, 27)),
          .flag = has_bit(sent.value, 26),
          .value = time.over(global_time_)};
}

void Parser::accept(Packet& packet) {
  if (packet.kind == PacketKind::global_time_low || packet.kind == PacketKind::global_time_high) {
    global_time_ = packet.value;
  } else if (packet.kind == PacketKind::port_page || packet.kind == PacketKind::sync) {
    page_ = static_cast<std::uint8_t>(packet.value);
  }
}

std::string Parser::describe(const Packet& packet) {
  using enum Packet::Kind;
  constexpr std::string_view delays[] = {"", ", timestamp delayed", ", packet delayed",
                                         ", both delayed"};
  constexpr std::string_view actions[] = {"", "entered", "left", "resumed"};
  const std::string data = fmt::format("{:#0{}x}", packet.value, 2 + 2 * packet.size);
  switch (packet.kind) {
    case sync: return "synchronisation";
    case padding: return "padding";
    case overflow: return "overflow";
    case local_time:
      return fmt::format("local timestamp +{}{}", packet.value, delays[packet.source]);
    case global_time_low:
      return fmt::format(
          "global timestamp, low bits {:#x}{}{}", packet.value & low_bits(low_time_bits),
          packet.source != 0 ? ", wrapped" : "", packet.flag ? ", clock changed" : "");
    case global_time_high: return fmt::format("global timestamp {:#x}", packet.value);
    case port_page: return fmt::format("stimulus port page {}", packet.value);
    case extension: return fmt::format("extension {:#x}", packet.value);
    case stimulus: return fmt::format("stimulus port {} {}", packet.source, data);
    case counter_wrap: return "DWT counters wrapped " + data;
    case exception:
      return fmt::format("DWT exception {} ({}) {}", packet.value,
                         m_exception_name(static_cast<std::uint32_t>(packet.value)),
                         actions[packet.source]);
    case pc_sample: return "DWT PC sample " + data;
    case sleep: return "DWT PC sample, asleep";
    case prohibited: return "DWT PC sample, trace prohibited";
    case watch_match: return fmt::format("DWT comparator {} matched", packet.source);
    case watch_pc: return fmt::format("DWT comparator {} PC {}", packet.source, data);
    case watch_address: return fmt::format("DWT comparator {} address {}", packet.source, data);
    case watch_value:
      return fmt::format("DWT comparator {} {} {}", packet.source, packet.flag ? "write" : "read",
                         data);
    case pmu_overflow: return "DWT PMU counters overflowed " + data;
    case unknown_hardware: return fmt::format("DWT source {} {}", packet.source, data);
  }
  return {};
}

bool looks_like_itm(Bytes head) {
  const Parser parser;
  std::size_t telling = 0;
  std::size_t faults = 0;
  for (const std::uint8_t *at = head.data(), *end = at + head.size(); at != end;) {
    Cursor cursor(at, end);
    const Packet packet = parser.parse(cursor);
    if (cursor.is_short()) {
      break;
    }
    const bool is_good = is_plausible(packet, cursor);
    // Some text and runs of one byte read as packets too, so those tell nothing.
    const bool is_letter = *at >= ' ' && *at < 0x7F;
    telling += is_good && packet.is_from_source() && !is_letter && at[1] != *at ? 1 : 0;
    faults += is_good ? 0 : 1;
    at = is_good ? cursor.at() : at + 1;
  }
  // A capture that starts inside a packet has a fault or two; other files have one in few packets.
  return telling >= (faults == 0 ? 12 : 32) && faults <= 2 + telling / 64;
}

}  // namespace tracebraid::coresight::itm
