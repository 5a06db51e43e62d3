#include "hardware/etm3/parser.hpp"

#include <fmt/core.h>

#include "hardware/isa/exceptions.hpp"

namespace tracebraid::coresight::etm3 {
namespace {

using PacketKind = Packet::Kind;

constexpr std::size_t sync_zeros = 5;

Packet reserved(Cursor& cursor) {
  cursor.fail("a reserved packet header");
  return {};
}

Place place_of(std::uint32_t address, InstructionSet set, bool is_thumb_ee) {
  if (set == InstructionSet::arm) {
    return {address, Isa::a32};
  }
  return {address, set == InstructionSet::thumb && !is_thumb_ee ? Isa::t32 : Isa::other};
}

/// A run of atoms that passed, and perhaps one that failed.
Packet run_of(unsigned passed, bool then_fails, bool cycle_per_atom) {
  return {.kind = PacketKind::atoms,
          .cycle_per_atom = cycle_per_atom,
          .passed = (1U << passed) - 1,
          .atoms = passed + (then_fails ? 1 : 0)};
}

void read_exception(Packet& packet, Cursor& cursor) {
  unsigned byte = cursor.byte();
  packet.exception = static_cast<std::uint16_t>(byte >> 1U & 0xFU);
  packet.cancels = has_bit(byte, 5);
  packet.state = {.is_non_secure = has_bit(byte, 0), .is_thumb_ee = has_bit(byte, 6)};
  for (unsigned count = 0; count < 2 && has_bit(byte, 7); ++count) {
    byte = cursor.byte();
    if (!has_bit(byte, 6)) {  // Otherwise it says where an interrupted instruction will resume.
      packet.exception |= static_cast<std::uint16_t>((byte & 0x1FU) << 4U);
      packet.state->is_hyp = has_bit(byte, 5);
    }
  }
}

/// The oldest cores name an exception in the last address byte, or leave it to the vector.
std::uint16_t deprecated_exception(unsigned code, std::uint32_t vector) {
  constexpr std::uint16_t by_code[] = {0, 14, 13, 13, 5, 15, 4, 1};
  constexpr std::uint16_t by_vector[] = {8, 9, 10, 11, 12, 13, 14, 15};
  return code == 0 ? by_vector[vector >> 2U & 7U] : by_code[code];
}

}  // namespace

SyncSearch Parser::find_start(Bytes bytes, bool /*is_last*/) {
  *this = Parser(config_);
  return find_sync(bytes, sync_zeros);
}

Packet Parser::parse(Cursor& cursor) const {
  const unsigned header = cursor.byte();
  if (has_bit(header, 0)) {
    return parse_branch(header, cursor);
  }
  if (has_bit(header, 7)) {
    return parse_atoms(header, cursor);
  }
  switch (header) {
    case 0x00: return {cursor.sync(sync_zeros) ? PacketKind::a_sync : PacketKind::padding};
    case 0x04:
      return {.kind = PacketKind::cycle_count,
              .cycles = static_cast<std::uint32_t>(cursor.continued(32).value)};
    case 0x08:
    case 0x70: return parse_i_sync(header == 0x70, cursor);
    case 0x0C: return {PacketKind::trigger};
    case 0x3C: return {.kind = PacketKind::vmid, .id = cursor.byte()};
    case 0x42:
    case 0x46:
      return {.kind = PacketKind::timestamp,
              .time_bits = cursor.continued(config_.timestamp_bits),
              .time = {.clock_changed = header == 0x46}};
    case 0x66: return {PacketKind::ignore};
    case 0x6E:
      return {.kind = PacketKind::context_id,
              .id = static_cast<std::uint32_t>(cursor.little(config_.context_id_bytes))};
    case 0x76: return {PacketKind::exception_exit};
    case 0x7E: return {PacketKind::exception_entry};
    default: return parse_data(header, cursor);
  }
}

Packet Parser::parse_atoms(unsigned header, Cursor& cursor) const {
  const unsigned middle = header >> 2U & 0xFU;
  const std::uint32_t one_cycle = config_.is_cycle_accurate ? 1 : 0;
  if ((header & 0xF3U) == 0x82) {  // Two atoms; a set bit is one that failed.
    const std::uint32_t passed = (has_bit(header, 3) ? 0U : 1U) | (has_bit(header, 2) ? 0U : 2U);
    return {.kind = PacketKind::atoms, .passed = passed, .atoms = 2, .cycles = one_cycle};
  }
  if (config_.is_cycle_accurate && (header & 0xFBU) == 0x92) {  // One more in the same cycle.
    return run_of(has_bit(header, 2) ? 0 : 1, has_bit(header, 2), false);
  }
  if (has_bit(header, 1)) {
    return reserved(cursor);
  }
  if (!config_.is_cycle_accurate || (middle < 8 && header != 0x80)) {
    return run_of(middle, has_bit(header, 6), config_.is_cycle_accurate);
  }
  Packet waits = run_of(has_bit(header, 6) ? 1 : 0, false, false);
  waits.cycles = (middle & 7U) + 1;
  return waits;
}

bool Parser::read_address(unsigned first, Packet& packet, Cursor& cursor) const {
  Cursor::Bits bits{first >> 1U & 0x3FU, 6};
  bool has_exception = false;
  std::optional<unsigned> deprecated_code;
  unsigned byte = first;
  for (unsigned index = 1; index < 5 && has_bit(byte, 7); ++index) {
    byte = cursor.byte();
    unsigned count = 7;
    if (index == 4 && has_bit(byte, 7)) {
      packet.set = InstructionSet::arm;
      packet.cancels = has_bit(byte, 6);
      deprecated_code = byte >> 3U & 7U;
    } else if (index == 4) {
      const auto thumb_or_arm = has_bit(byte, 4) ? InstructionSet::thumb : InstructionSet::arm;
      packet.set = has_bit(byte, 5) ? InstructionSet::jazelle : thumb_or_arm;
      has_exception = has_bit(byte, 6);
    } else if (config_.has_short_exceptions && !has_bit(byte, 7)) {
      has_exception = has_bit(byte, 6);
      count = 6;
    }
    bits = {bits.value | (byte & low_bits(count)) << bits.count, bits.count + count};
  }
  const auto shift = static_cast<unsigned>(packet.set);
  bits = {bits.value << shift, bits.count + shift};
  packet.address = static_cast<std::uint32_t>(bits.over(packet.address));
  if (deprecated_code) {
    packet.exception = deprecated_exception(*deprecated_code, packet.address);
  }
  return has_exception;
}

Packet Parser::parse_branch(unsigned header, Cursor& cursor) const {
  Packet packet{.kind = PacketKind::branch, .address = address_, .set = set_};
  if (read_address(header, packet, cursor)) {
    read_exception(packet, cursor);
  }
  return packet;
}

Packet Parser::parse_i_sync(bool has_cycles, Cursor& cursor) const {
  Packet packet{PacketKind::i_sync};
  packet.cycles = has_cycles ? static_cast<std::uint32_t>(cursor.continued(32).value) : 0;
  packet.id = static_cast<std::uint32_t>(cursor.little(config_.context_id_bytes));
  const unsigned info = cursor.byte();
  packet.reason = static_cast<Packet::Reason>(info >> 5U & 3U);
  packet.state = {.is_non_secure = has_bit(info, 3),
                  .is_hyp = has_bit(info, 1) && config_.minor_version >= 5,
                  .is_thumb_ee = has_bit(info, 2) && config_.minor_version >= 3};
  packet.address = static_cast<std::uint32_t>(cursor.little(4));
  if (has_bit(info, 4)) {
    packet.set = InstructionSet::jazelle;
  } else if (has_bit(packet.address, 0)) {
    packet.set = InstructionSet::thumb;
    --packet.address;
  }
  if (has_bit(info, 7)) {
    packet.in_progress = place_of(packet.address, packet.set, packet.state->is_thumb_ee);
    read_address(cursor.byte(), packet, cursor);
  }
  return packet;
}

// Data trace lies between the instruction packets. Only its lengths matter here.
Packet Parser::parse_data(unsigned header, Cursor& cursor) const {
  const unsigned value_bytes = (1U << (header >> 2U & 3U)) / 2;
  const bool is_normal = (header & 0xD3U) == 0x02;
  const bool is_late_value = (header & 0x93U) == 0x00;
  const bool is_placeholder = (header & 0xD3U) == 0x50 && value_bytes != 0;
  const bool is_untraced = (header & 0xEFU) == 0x6A;
  if (!(is_normal || is_late_value || is_placeholder || is_untraced || header == 0x50 ||
        header == 0x62)) {
    return reserved(cursor);
  }
  if (!config_.has_data_addresses && !config_.has_data_values) {
    cursor.fail("a data trace packet, though ETMCR turns data trace off");
  }
  const bool has_address =
      is_untraced ? has_bit(header, 4) : (is_normal || is_placeholder) && has_bit(header, 5);
  if (has_address && config_.has_data_addresses) {
    cursor.continued(35);
  }
  if (is_normal || is_late_value) {
    cursor.little(value_bytes);
  }
  return {PacketKind::data};
}

void Parser::accept(Packet& packet) {
  if (packet.kind == PacketKind::branch || packet.kind == PacketKind::i_sync) {
    address_ = packet.address;
    set_ = packet.set;
    is_thumb_ee_ = packet.state ? packet.state->is_thumb_ee : is_thumb_ee_;
    packet.place = place_of(address_, set_, is_thumb_ee_);
  } else if (packet.kind == PacketKind::timestamp) {
    time_ = packet.time_bits.over(time_);
    has_whole_time_ = has_whole_time_ || packet.time_bits.count == config_.timestamp_bits;
    packet.time.value = config_.is_gray ? from_gray(time_) : time_;
    packet.time.is_complete = has_whole_time_ && time_ != 0;  // Zero stands for unknown.
  }
}

std::string Parser::describe(const Packet& packet) const {
  using enum Packet::Kind;
  constexpr std::string_view reasons[] = {"periodic", "trace on", "overflow", "debug exit"};
  const std::string place = fmt::format("{:#x} {}", packet.address, name_of(packet.place.isa));
  std::string text;
  switch (packet.kind) {
    case a_sync: return "A-sync";
    case padding: return "padding";
    case i_sync:
      text = fmt::format("I-sync {} {}", place, reasons[static_cast<unsigned>(packet.reason)]);
      text += config_.context_id_bytes == 0 ? "" : fmt::format(" context_id={:#x}", packet.id);
      return packet.cycles == 0 ? text : text + fmt::format(" cycles={}", packet.cycles);
    case atoms:
      text = "atoms " + std::string(packet.cycles, 'W');
      for (unsigned index = 0; index < packet.atoms; ++index) {
        text += packet.cycle_per_atom ? "W" : "";
        text += has_bit(packet.passed, index) ? 'E' : 'N';
      }
      return text;
    case cycle_count: return fmt::format("cycle count {}", packet.cycles);
    case branch:
      if (packet.exception != 0) {
        text = fmt::format(" exception {} ({})", packet.exception,
                           exception_name(config_, packet.exception));
      }
      return "branch " + place + text + (packet.cancels ? ", cancels" : "");
    case context_id: return fmt::format("context ID {:#x}", packet.id);
    case vmid: return fmt::format("VMID {:#x}", packet.id);
    case timestamp: return fmt::format("timestamp {:#x}", packet.time.value);
    case exception_exit: return "exception exit";
    case exception_entry: return "exception entry";
    case trigger: return "trigger";
    case ignore: return "ignore";
    case data: return "data trace";
  }
  return {};
}

std::string exception_name(const Config& config, std::uint32_t number) {
  if (!config.is_m_profile) {
    return std::string(v7_exception_name(number));
  }
  // The most frequent exceptions have the numbers that fit into one byte.
  constexpr std::uint8_t vectors[] = {0,  17, 18, 19, 20, 21, 22, 23, 16, 6, 2, 11,
                                      12, 4,  14, 15, 8,  1,  10, 3,  9,  5, 8, 13};
  return m_exception_name(number < std::size(vectors) ? vectors[number] : number);
}

}  // namespace tracebraid::coresight::etm3
