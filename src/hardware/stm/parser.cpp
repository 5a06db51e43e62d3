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

// By opcode: 0x0 to 0xE, 0xF0 to 0xFF, and 0xF00 to 0xF0F.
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
constexpr Packet longest_opcodes[16] = {plain(version, 1),
                                        timed(plain(null)),
                                        {},
                                        {},
                                        {},
                                        {},
                                        plain(trigger, 2),
                                        timed(plain(trigger, 2)),
                                        plain(frequency, 8),
                                        timed(plain(frequency, 8))};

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

  /// The most significant comes first.
  std::uint64_t number(unsigned count) {
    std::uint64_t value = 0;
    for (; count != 0; --count) {
      value = value << 4U | next();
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
  const unsigned second = nibbles.next();
  return second != 0 ? long_opcodes[second] : longest_opcodes[nibbles.next()];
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
  packet.value = nibbles.number(packet.nibbles);
  if (packet.kind == reserved) {
    cursor.fail("a reserved opcode");
  } else if (packet.kind == version && packet.value != 3 && packet.value != 4) {
    cursor.fail("a protocol version other than 3 and 4");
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
    packet.time_bits = {nibbles.number(count), 4 * count};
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
      is_gray_ = packet.value == 4;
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
  constexpr std::string_view names[] = {"",        "null",      "ASYNC",        "version",
                                        "master",  "channel",   "data",         "flag",
                                        "trigger", "frequency", "master error", "global error"};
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
