#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hardware/packet_stream.hpp"

// The packets of ETMv3 (Arm IHI 0014). Unlike its successors, it has an atom for every instruction.

namespace tracebraid::coresight::etm3 {

struct Config {
  unsigned minor_version = 5;
  unsigned context_id_bytes = 0;
  unsigned timestamp_bits = 48;
  bool has_timestamps = false;
  bool is_gray = false;
  bool is_cycle_accurate = false;
  bool has_short_exceptions = false;  ///< The "alternative" encoding of branch addresses.
  bool has_data_addresses = false;
  bool has_data_values = false;
  bool is_m_profile = false;

  bool operator==(const Config&) const = default;
};

/// By how far an address is shifted when it is sent.
enum class InstructionSet : std::uint8_t { jazelle, thumb, arm };

struct Packet {
  enum class Kind : std::uint8_t {
    a_sync,
    padding,
    i_sync,
    atoms,
    cycle_count,
    branch,
    context_id,
    vmid,
    timestamp,
    exception_exit,
    exception_entry,
    trigger,
    ignore,
    data,
  };
  enum class Reason : std::uint8_t { periodic, trace_on, overflow, debug_exit };

  /// What an I-sync, or a branch with exception bytes, says of the core.
  struct State {
    bool is_non_secure = false;
    bool is_hyp = false;
    bool is_thumb_ee = false;
  };

  Kind kind = Kind::ignore;
  Reason reason = Reason::periodic;
  bool cancels = false;  ///< An exception: the last instruction did not complete.
  bool cycle_per_atom = false;
  std::uint16_t exception = 0;
  std::uint32_t passed = 0;  ///< A bit for each atom; bit 0 is the oldest.
  std::uint32_t atoms = 0;
  std::uint32_t cycles = 0;  ///< Before the atoms.
  std::uint32_t id = 0;      ///< The context ID or the VMID.
  std::uint32_t address = 0;
  InstructionSet set = InstructionSet::arm;
  /// An I-sync during a load or store: that instruction, which ran before the one at `address`.
  std::optional<Place> in_progress;
  std::optional<State> state;
  Place place;  ///< Filled in by `Parser::accept`, as is `time`.
  Cursor::Bits time_bits;
  Timestamp time;
};

/// Reads packets and undoes their compression. See packet_stream.hpp.
class Parser {
public:
  explicit Parser(const Config& config) : config_(config) {}

  [[nodiscard]] SyncSearch find_start(Bytes bytes, bool is_last);
  [[nodiscard]] Packet parse(Cursor& cursor) const;
  void accept(Packet& packet);
  [[nodiscard]] std::string describe(const Packet& packet) const;

  bool operator==(const Parser&) const = default;

private:
  [[nodiscard]] Packet parse_atoms(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_branch(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_i_sync(bool has_cycles, Cursor& cursor) const;
  [[nodiscard]] Packet parse_data(unsigned header, Cursor& cursor) const;
  /// Replaces the low bits of the packet's address, and returns whether exception bytes follow.
  bool read_address(unsigned first, Packet& packet, Cursor& cursor) const;

  Config config_;
  std::uint32_t address_ = 0;
  InstructionSet set_ = InstructionSet::arm;
  bool is_thumb_ee_ = false;
  bool has_whole_time_ = false;
  std::uint64_t time_ = 0;  ///< As it is sent, which may be in Gray code.
};

[[nodiscard]] std::string exception_name(const Config& config, std::uint32_t number);

}  // namespace tracebraid::coresight::etm3
