#include "hardware/stm/parser.hpp"

#include <fmt/core.h>

namespace tracebraid::coresight::stm {
namespace {

using enum Packet::Kind;

/// A synchronisation packet is so many nibbles 0xF, then 0.
constexpr std::size_t sync_nibbles = 21;

constexpr Packet plain(Packet::Kind kind, std::uint8_t nibbles = 0) { return {kind, nibbles}; }
constexpr Packet timed(Packet packet) {
  packet.has_time = true;
  return packet;
}
constexpr Packet marked(std::uint8_t nibbles) { return {data, nibbles, true}; }

// By opcode: 0x0 to 0xE, 0xF0 to 0xFF, 0xF00 to 0xF0E, and 0xF0F0 to 0xF0FF.
constexpr Packet short_opcodes[] = {plain(null),       plain(master, 2), plain(master_error, 2),
                                    plain(channel, 2), plain(data, 2),   plain(data, 4),
                                    plain(data, 8),    plain(data, 16),  timed(marked(2)),
                                    timed(marked(4)),  timed(marked(8)), timed(marked(16)),
                                    plain(data, 1),    timed(marked(1)), timed(plain(flag))};
constexpr Packet long_opcodes[] = {{},
                                   plain(master, 4),
                                   plain(global_error, 2),
                                   plain(channel, 4),
                                   timed(plain(data, 2)),
                                   timed(plain(data, 4)),
                                   timed(plain(data, 8)),
                                   timed(plain(data, 16)),
                                   marked(2),
                                   marked(4),
                                   marked(8),
                                   marked(16),
                                   timed(plain(data, 1)),
                                   marked(1),
                                   plain(flag),
                                   plain(Packet::Kind::sync)};
constexpr Packet longer_opcodes[15] = {plain(version, 1),    timed(plain(null)),
                                       plain(user),          timed(plain(user)),
                                       plain(unread),        plain(unread),
                                       plain(trigger, 2),    timed(plain(trigger, 2)),
                                       plain(frequency, 8),  timed(plain(frequency, 8)),
                                       plain(cross_sync, 2), timed(plain(cross_sync, 2))};
constexpr Packet longest_opcodes[16] = {plain(frequency, 10), timed(plain(frequency, 10)),
                                        plain(unread), plain(channel_error, 2)};

// A version packet's low three bits give the form of the timestamps. From STP 2.2 on, the fourth
// announces a byte whose top bit says that numbers are little-endian.
constexpr unsigned binary_timestamps = 3;
constexpr unsigned gray_timestamps = 4;
constexpr unsigned version_goes_on = 8;

class Nibbles {
public:
  Nibbles(Cursor& cursor, bool is_odd) : cursor_(cursor) {
    if (is_odd) {
      next();
    }
  }

  unsigned next() {
    is_odd_ = !is_odd_;
    byte_ = is_odd_ ? cursor_.byte() : byte_ >> 4U;
    return byte_ & 0xFU;
  }

  std::uint64_t number(unsigned count, bool is_little_endian) {
    std::uint64_t value = 0;
    for (unsigned index = 0; index < count; ++index) {
      value |= std::uint64_t{next()} << 4 * (is_little_endian ? index : count - 1 - index);
    }
    return value;
  }

  [[nodiscard]] bool is_odd() const { return is_odd_; }

private:
  Cursor& cursor_;
  unsigned byte_ = 0;
  bool is_odd_ = false;
};

Packet read_opcode(Nibbles& nibbles) {
  if (const unsigned first = nibbles.next(); first != 0xF) {
    return short_opcodes[first];
  }
  if (const unsigned second = nibbles.next(); second != 0) {
    return long_opcodes[second];
  }
  const unsigned third = nibbles.next();
  return third != 0xF ? longer_opcodes[third] : longest_opcodes[nibbles.next()];
}

void read_version(Packet& packet, Nibbles& nibbles, Cursor& cursor) {
  if ((packet.value & version_goes_on) != 0) {
    packet.is_little_endian = has_bit(nibbles.number(2, false), 7);
    packet.value -= version_goes_on;
  }
  if (packet.value != binary_timestamps && packet.value != gray_timestamps) {
    cursor.fail("a version packet for timestamps that are neither binary nor in Gray code");
  }
}

}  // namespace

SyncSearch Parser::find_start(Bytes bytes, bool /*is_last*/) {
  *this = {};
  std::size_t run = 0;
  for (std::size_t index = 0; index < 2 * bytes.size(); ++index) {
    const unsigned nibble = bytes[index / 2] >> (index % 2 * 4) & 0xFU;
    if (nibble == 0 && run >= sync_nibbles) {
      is_odd_ = (index - sync_nibbles) % 2 != 0;
      return {(index - sync_nibbles) / 2, true};
    }
    run = nibble == 0xF ? run + 1 : 0;
  }
  return {(2 * bytes.size() - std::min(run, sync_nibbles)) / 2, false};
}

Packet Parser::parse(Cursor& cursor) const {
  Nibbles nibbles(cursor, is_odd_);
  Packet packet = read_opcode(nibbles);
  if (packet.kind == user) {
    packet.nibbles = static_cast<std::uint8_t>(nibbles.next() + 1);
  }
  packet.value = nibbles.number(packet.nibbles, is_little_endian_);
  if (packet.kind == reserved) {
    cursor.fail("a reserved opcode");
  } else if (packet.kind == unread) {
    cursor.fail("a TIME or DIP packet, which tracebraid does not read");
  } else if (packet.kind == version) {
    read_version(packet, nibbles, cursor);
  } else if (packet.kind == Packet::Kind::sync) {
    std::size_t run = 2;
    unsigned next = nibbles.next();
    for (; next == 0xF && run < 4 * sync_nibbles; next = nibbles.next()) {
      ++run;
    }
    if (next != 0 || run < sync_nibbles) {
      cursor.fail("a malformed synchronisation packet");
    }
  } else if (packet.has_time) {
    const unsigned code = nibbles.next();
    const unsigned count = code <= 12 ? code : std::min(2 * code - 12, 16U);
    packet.time_bits = {nibbles.number(count, is_little_endian_), 4 * count};
    if (code == 0xF) {
      cursor.fail("a timestamp of a reserved length");
    }
  }
  packet.ends_odd = nibbles.is_odd();
  if (packet.ends_odd) {
    cursor.put_back();
  }
  return packet;
}

void Parser::accept(Packet& packet) {
  const Cursor::Bits sent{packet.value, 4U * packet.nibbles};
  is_odd_ = packet.ends_odd;
  switch (packet.kind) {
    case version:
      is_gray_ = packet.value == gray_timestamps;
      is_little_endian_ = packet.is_little_endian;
      master_ = channel_ = 0;
      break;
    case master:
      master_ = static_cast<std::uint16_t>(sent.over(master_));
      channel_ = 0;
      break;
    case channel: channel_ = static_cast<std::uint16_t>(sent.over(channel_)); break;
    case master_error: channel_ = 0; break;
    case global_error: master_ = channel_ = 0; break;
    default: break;
  }
  packet.master = master_;
  packet.channel = channel_;
  if (packet.has_time) {
    time_ = packet.time_bits.over(time_);
    has_whole_time_ = has_whole_time_ || packet.time_bits.count == 64;
    packet.time = {is_gray_ ? from_gray(time_) : time_, has_whole_time_};
  }
}

std::string Parser::describe(const Packet& packet) {
  constexpr std::string_view names[] = {"",
                                        "null",
                                        "ASYNC",
                                        "version",
                                        "master",
                                        "channel",
                                        "data",
                                        "flag",
                                        "trigger",
                                        "frequency",
                                        "master error",
                                        "global error",
                                        "channel error",
                                        "user",
                                        "cross synchronisation",
                                        ""};
  if (packet.kind == null && !packet.has_time) {
    return {};
  }
  std::string text(names[static_cast<unsigned>(packet.kind)]);
  if (packet.nibbles != 0) {
    text += fmt::format(" {:#0{}x}", packet.value, 2 + packet.nibbles);
  }
  if (packet.is_marked) {
    text += " marked";
  }
  if (packet.has_time) {
    text += fmt::format(" timestamp {:#x}", packet.time.value);
  }
  return text;
}

}  // namespace tracebraid::coresight::stm
