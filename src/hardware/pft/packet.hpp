#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/bytes.hpp"
#include "hardware/isa/instruction.hpp"
#include "hardware/trace_unit.hpp"

// The packets of Program Flow Trace (Arm IHI 0035). Values come low bits first, and an address or a
// timestamp only replaces the low bits of the one before: `History` holds the rest.

namespace tracebraid::coresight::pft {

struct Config {
  unsigned minor_version = 1;
  unsigned context_id_bytes = 0;
  unsigned timestamp_bits = 48;
  bool is_cycle_accurate = false;
  bool has_timestamps = false;
  bool is_gray = false;
  bool has_vmid = false;
  bool has_return_stack = false;
  bool barriers_are_waypoints = false;

  /// Throws Error if a register that the packets depend on is missing.
  explicit Config(const TraceUnit& unit);
};

/// An A-sync is at least so many zeros, and then 0x80.
inline constexpr std::size_t sync_zeros = 5;

enum class InstructionSet : std::uint8_t { arm, thumb, jazelle };

enum class SyncReason : std::uint8_t { periodic, trace_on, overflow, debug_exit };

struct Atoms {
  std::uint8_t taken = 0;  ///< The oldest in bit 0.
  std::uint8_t count = 0;
};

[[nodiscard]] constexpr bool is_atom_header(std::uint8_t header) {
  return (header & 0x81U) == 0x80;
}

/// Without cycle counts, by bits 6 to 1 of the header. Under a marker bit, 0 stands for taken.
inline constexpr std::array<Atoms, 64> atom_headers = [] {
  std::array<Atoms, 64> table;
  for (unsigned bits = 0; bits < table.size(); ++bits) {
    Atoms& atoms = table[bits];
    atoms.count = static_cast<std::uint8_t>(std::bit_width(bits | 2U) - 1);
    for (unsigned index = 0; index < atoms.count; ++index) {
      atoms.taken |= static_cast<std::uint8_t>((~bits >> (atoms.count - 1 - index) & 1U) << index);
    }
  }
  return table;
}();

struct Packet {
  enum class Kind : std::uint8_t {
    incomplete,
    reserved,
    broken_sync,
    padding,  ///< Zeros beyond those that an A-sync needs.
    a_sync,
    i_sync,
    atoms,
    branch,
    waypoint_update,
    context_id,
    vmid,
    timestamp,
    trigger,
    exception_return,
    ignore,
  };

  /// What an I-sync, or a branch with exception bytes, says of the core.
  struct State {
    bool is_non_secure = false;
    bool is_hyp = false;
  };

  Kind kind = Kind::incomplete;
  Atoms atoms;
  SyncReason reason = SyncReason::periodic;
  bool clock_changed = false;
  std::uint8_t value_bits = 0;        ///< How many bits of an address or a timestamp were sent.
  std::optional<InstructionSet> set;  ///< Sent with a whole address.
  std::optional<bool> is_alternative_set;
  std::optional<State> state;
  std::uint16_t exception = 0;
  std::uint32_t context_id = 0;
  std::optional<std::uint32_t> cycles;
  std::uint64_t value = 0;  ///< The address, not yet shifted; the timestamp; the VMID.
  std::size_t size = 0;
};

/// The packet that `bytes`, which are not empty, start with.
[[nodiscard]] Packet parse(Bytes bytes, const Config& config);

/// Why a packet of kind `reserved` or `broken_sync` is malformed.
[[nodiscard]] std::string fault_of(const Packet& packet, std::uint8_t header);

/// What later packets leave out.
class History {
public:
  /// The address of an I-sync, a branch or a waypoint update, if all of it is known.
  std::optional<Place> place(const Packet& packet) {
    if (packet.set) {
      set_ = *packet.set;
      has_address_ = true;
    }
    is_alternative_set_ = packet.is_alternative_set.value_or(is_alternative_set_);
    return place(packet.value, packet.value_bits);
  }

  /// The same of an address in the current instruction set.
  std::optional<Place> place(std::uint64_t value, unsigned value_bits) {
    const unsigned shift = 2 - static_cast<unsigned>(set_);
    address_ =
        static_cast<std::uint32_t>((address_ & ~low_bits(value_bits + shift)) | value << shift);
    if (!has_address_) {
      return std::nullopt;
    }
    const bool is_thumb = set_ == InstructionSet::thumb && !is_alternative_set_;
    return Place{address_, set_ == InstructionSet::arm ? Isa::a32
                           : is_thumb                  ? Isa::t32
                                                       : Isa::other};
  }

  /// In binary. Until `has_timestamp()`, its high bits are not known.
  std::uint64_t timestamp(const Packet& packet, const Config& config);
  [[nodiscard]] bool has_timestamp() const { return has_timestamp_; }

  bool operator==(const History&) const = default;

private:
  std::uint32_t address_ = 0;
  InstructionSet set_ = InstructionSet::arm;
  bool is_alternative_set_ = false;
  bool has_address_ = false;
  bool has_timestamp_ = false;
  std::uint64_t timestamp_ = 0;  ///< As it was sent, in Gray code if need be.
};

}  // namespace tracebraid::coresight::pft
