#include "hardware/pft/packet.hpp"

#include <fmt/core.h>

#include "hardware/bits.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::coresight::pft {
namespace {

/// Reads on past the end, as zeros, which end every field. Only the whole packet is then checked.
class Parser {
public:
  Parser(Bytes bytes, const Config& config, Packet& packet)
      : bytes_(bytes), config_(config), packet_(packet) {}

  void parse() {
    const std::uint8_t header = next();
    const Packet::Kind kind = has_bit(header, 0)   ? branch(header)
                              : has_bit(header, 7) ? atoms(header)
                                                   : other(header);
    packet_.size = at_;
    packet_.kind = at_ <= bytes_.size() ? kind : Packet::Kind::incomplete;
  }

private:
  std::uint8_t next() { return ++at_ <= bytes_.size() ? bytes_[at_ - 1] : 0; }

  std::uint32_t word(unsigned size) {
    std::uint32_t value = 0;
    for (unsigned index = 0; index < size; ++index) {
      value |= std::uint32_t{next()} << (8 * index);
    }
    return value;
  }

  void add_bits(std::uint8_t byte, unsigned count) {
    packet_.value |= (byte & low_bits(count)) << packet_.value_bits;
    packet_.value_bits = static_cast<std::uint8_t>(packet_.value_bits + count);
  }

  void cycles_from(std::uint8_t first) {
    std::uint32_t count = first >> 2U & 0xFU;
    bool more = has_bit(first, 6);
    for (unsigned shift = 4; more && shift < 32; shift += 7) {
      const std::uint8_t byte = next();
      count |= (byte & 0x7FU) << shift;
      more = has_bit(byte, 7);
    }
    packet_.cycles = count;
  }

  void cycles() {
    if (config_.is_cycle_accurate) {
      cycles_from(next());
    }
  }

  /// Returns whether the last byte announces more.
  bool address(std::uint8_t byte) {
    add_bits(byte >> 1U, 6);
    if (!has_bit(byte, 7)) {
      return false;
    }
    for (unsigned index = 0; index < 3; ++index) {
      byte = next();
      add_bits(byte, has_bit(byte, 7) ? 7 : 6);
      if (!has_bit(byte, 7)) {
        return has_bit(byte, 6);
      }
    }
    byte = next();
    packet_.set = has_bit(byte, 5)   ? InstructionSet::jazelle
                  : has_bit(byte, 4) ? InstructionSet::thumb
                                     : InstructionSet::arm;
    add_bits(byte, 3 + static_cast<unsigned>(*packet_.set));
    return has_bit(byte, 6);
  }

  Packet::Kind branch(std::uint8_t header) {
    if (address(header)) {
      const std::uint8_t first = next();
      const std::uint8_t second = has_bit(first, 7) ? next() : 0;
      packet_.exception = static_cast<std::uint16_t>((first >> 1U & 0xFU) | (second & 0x1FU) << 4U);
      packet_.is_alternative_set = has_bit(first, 6);
      packet_.state = {.is_non_secure = has_bit(first, 0), .is_hyp = has_bit(second, 5)};
    }
    cycles();
    return Packet::Kind::branch;
  }

  Packet::Kind atoms(std::uint8_t header) {
    if (config_.is_cycle_accurate) {
      packet_.atoms = {.taken = static_cast<std::uint8_t>(!has_bit(header, 1)), .count = 1};
      cycles_from(header);
    } else {
      packet_.atoms = atom_headers[header >> 1U & 0x3FU];
    }
    return Packet::Kind::atoms;
  }

  Packet::Kind a_sync() {
    while (at_ < bytes_.size() && bytes_[at_] == 0) {
      ++at_;
    }
    if (at_ > sync_zeros) {
      at_ -= sync_zeros;
      return Packet::Kind::padding;
    }
    const bool has_zeros = at_ == sync_zeros;
    return next() == 0x80 && has_zeros ? Packet::Kind::a_sync : Packet::Kind::broken_sync;
  }

  Packet::Kind i_sync() {
    const std::uint32_t address = word(4);
    const std::uint8_t info = next();
    const unsigned shift = has_bit(address, 0) ? 1 : 2;
    packet_.set = has_bit(address, 0) ? InstructionSet::thumb : InstructionSet::arm;
    packet_.value = address >> shift;
    packet_.value_bits = static_cast<std::uint8_t>(32 - shift);
    packet_.reason = static_cast<SyncReason>(info >> 5U & 3U);
    packet_.is_alternative_set = has_bit(info, 2);
    packet_.state = {.is_non_secure = has_bit(info, 3), .is_hyp = has_bit(info, 1)};
    if (packet_.reason != SyncReason::periodic) {
      cycles();
    }
    packet_.context_id = word(config_.context_id_bytes);
    return Packet::Kind::i_sync;
  }

  Packet::Kind waypoint_update() {
    if (address(next()) && packet_.set) {
      packet_.is_alternative_set = has_bit(next(), 6);
    }
    return Packet::Kind::waypoint_update;
  }

  Packet::Kind timestamp(std::uint8_t header) {
    packet_.clock_changed = has_bit(header, 2);
    for (bool more = true; more;) {
      const std::uint8_t byte = next();
      const unsigned left = config_.timestamp_bits - packet_.value_bits;
      add_bits(byte, left <= 8 ? left : 7);
      more = left > 8 && has_bit(byte, 7);
    }
    cycles();
    return Packet::Kind::timestamp;
  }

  Packet::Kind other(std::uint8_t header) {
    switch (header) {
      case 0x00: return a_sync();
      case 0x08: return i_sync();
      case 0x0C: return Packet::Kind::trigger;
      case 0x3C: packet_.value = next(); return Packet::Kind::vmid;
      case 0x42:
      case 0x46: return timestamp(header);
      case 0x66: return Packet::Kind::ignore;
      case 0x6E:
        packet_.context_id = word(config_.context_id_bytes);
        return Packet::Kind::context_id;
      case 0x72: return waypoint_update();
      case 0x76: return Packet::Kind::exception_return;
      default: return Packet::Kind::reserved;
    }
  }

  Bytes bytes_;
  const Config& config_;
  Packet& packet_;
  std::size_t at_ = 0;
};

}  // namespace

Config::Config(const TraceUnit& unit) {
  const std::optional<std::uint64_t> control = unit.find("etmcr");
  if (!control) {
    throw Error("the register ETMCR is not given");
  }
  context_id_bytes = (1U << (*control >> 14U & 3U)) / 2;
  is_cycle_accurate = has_bit(*control, 12);
  has_timestamps = has_bit(*control, 28);
  has_return_stack = has_bit(*control, 29);
  has_vmid = has_bit(*control, 30);

  const std::optional<std::uint64_t> id = unit.find("etmidr");
  minor_version = id ? *id >> 4U & 0xFU : unit.type.ends_with("1.0") ? 0 : 1;
  const std::optional<std::uint64_t> features = unit.find("etmccer");
  if (!features && has_timestamps && minor_version != 0) {
    throw Error("the register ETMCCER, which tells the size and code of timestamps, is not given");
  }
  barriers_are_waypoints = has_bit(features.value_or(0), 24);
  is_gray = minor_version == 0 || !has_bit(features.value_or(0), 28);
  timestamp_bits = minor_version != 0 && has_bit(features.value_or(0), 29) ? 64 : 48;
}

Packet parse(Bytes bytes, const Config& config) {
  Packet packet;
  Parser(bytes, config, packet).parse();
  return packet;
}

std::string fault_of(const Packet& packet, std::uint8_t header) {
  return packet.kind == Packet::Kind::reserved
             ? fmt::format("the PFT packet header {:#04x} is reserved", header)
             : "a PFT A-sync packet is malformed";
}

std::uint64_t History::timestamp(const Packet& packet, const Config& config) {
  timestamp_ = (timestamp_ & ~low_bits(packet.value_bits)) | packet.value;
  has_timestamp_ = has_timestamp_ || packet.value_bits == config.timestamp_bits;
  return config.is_gray ? from_gray(timestamp_) : timestamp_;
}

}  // namespace tracebraid::coresight::pft
