#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "hardware/etm4/config.hpp"
#include "hardware/packet_stream.hpp"

namespace tracebraid::coresight::etm4 {

/// An instruction address. Bit 0 says "IS1", which is T32; the context tells A32 from A64.
using Address = std::uint64_t;

/// How an address is sent.
struct AddressForm {
  std::uint8_t bytes = 0;   ///< 2 (or fewer), 4 or 8; with 0 it equals a recent address.
  std::uint8_t is1 = 0;     ///< 0 or 1.
  std::uint8_t recent = 0;  ///< Which of the last three addresses gives the bits that are not sent.
};

struct Atoms {
  std::uint32_t taken = 0;  ///< Bit 0 is the oldest.
  std::uint32_t count = 0;

  bool operator==(const Atoms&) const = default;
};

struct ContextUpdate {
  bool is_64_bit = false;
  /// A VMID or context ID that is unset here has not changed.
  Context context{.security = Security::secure, .exception_level = 0};

  bool operator==(const ContextUpdate&) const = default;
};

struct Packet {
  // clang-format off
  enum class Kind : std::uint8_t {
    //                      count               value              also
    sync,
    padding,
    ignore,
    trace_info,          // speculation depth   cycle threshold    flag: cycles are counted
    trace_on,
    discard,
    overflow,
    atoms,               //                                        atoms
    address,             //                                        address, context (either or both)
    source_address,      //                                        address
    q,                   // instructions                           address, flag: has a count
    exception,           // type                                   address, context, flag: the
                         //                                        address is a branch target too
    exception_return,
    function_return,
    commit,              // P0 elements
    cancel,              // P0 elements                            atoms before, flag: mispredict
    cycle_count,         // P0 to commit        cycles             flag: the cycles are known
    timestamp,           // cycles since count  value              flag: has cycles
    timestamp_marker,
    event,               // a bit for each
    instrumentation,     // exception level     payload
    transaction_start,
    transaction_commit,
    transaction_failure,
    condition,
    data_marker,
    branch_future_flush,
    unseen,              // No packet: a P0 element from before the first trace info.
  };
  // clang-format on

  Kind kind = Kind::ignore;
  bool flag = false;
  std::uint32_t count = 0;
  std::uint64_t value = 0;
  Atoms atoms;
  std::optional<Address> address;
  std::optional<ContextUpdate> context;

  bool operator==(const Packet&) const = default;
};

inline constexpr std::uint8_t first_atom_header = 0xC0;

/// By header, from `first_atom_header` on.
inline constexpr std::array<Atoms, 64> atom_headers = [] {
  std::array<Atoms, 64> table{};
  const auto set = [&](unsigned header, Atoms atoms) { table[header - first_atom_header] = atoms; };
  for (unsigned count = 0; count <= 20; ++count) {  // Format 6: a run of E, then E or N.
    const std::uint32_t run = (1U << (count + 3)) - 1;
    set(0xC0 + count, {run << 1U | 1U, count + 4});
    set(0xE0 + count, {run, count + 4});
  }
  for (unsigned taken = 0; taken < 8; ++taken) {  // Formats 1 to 3: the atoms themselves.
    set(0xF6 + taken % 2, {taken % 2, 1});
    set(0xD8 + taken % 4, {taken % 4, 2});
    set(0xF8 + taken, {taken, 3});
  }
  set(0xDC, {0b1110, 4});  // Formats 4 and 5: common patterns.
  set(0xDD, {0b0000, 4});
  set(0xDE, {0b1010, 4});
  set(0xDF, {0b0101, 4});
  set(0xD5, {0b00000, 5});
  set(0xD6, {0b01010, 5});
  set(0xD7, {0b10101, 5});
  set(0xF5, {0b11110, 5});
  return table;
}();

/// The form of an address packet that holds nothing else, by the low four bits of its header 0x9_.
/// The headers of Q packets, 0xA_, go by the same bits.
inline constexpr std::array<std::optional<AddressForm>, 16> address_headers = [] {
  std::array<std::optional<AddressForm>, 16> table{};
  for (std::uint8_t recent = 0; recent < 3; ++recent) {
    table[recent] = AddressForm{.recent = recent};
  }
  for (std::uint8_t is1 = 0; is1 < 2; ++is1) {
    table[0x5 + is1] = AddressForm{2, is1};
    table[0xA + is1] = AddressForm{4, is1};
    table[0xD + is1] = AddressForm{8, is1};
  }
  return table;
}();

/// Reads packets and undoes their compression. See packet_stream.hpp.
class Parser {
public:
  explicit Parser(const Config& config) : config_(config) {}

  [[nodiscard]] static SyncSearch find_start(Bytes bytes, bool /*is_last*/) {
    return find_sync(bytes, sync_zeros);
  }
  [[nodiscard]] Packet parse(Cursor& cursor) const;
  void accept(Packet& packet);
  [[nodiscard]] std::string describe(const Packet& packet) const;

  [[nodiscard]] Address read_address(AddressForm form, Cursor& cursor) const {
    if (form.bytes == 0) {
      return recent_[form.recent];
    }
    // The first byte holds 7 bits above the alignment: up to bit 8 for IS0, and bit 7 for IS1.
    const unsigned first = cursor.byte();
    const unsigned second_bit = 9U - form.is1;
    Cursor::Bits bits{(first & 0x7FU) << (second_bit - 7) | form.is1, second_bit};
    if (form.bytes > 2) {
      bits.value |= (unsigned{cursor.byte()} << second_bit) & 0xFFFFU;
      bits = {bits.value | cursor.little(form.bytes - 2U) << 16U, form.bytes * 8U};
    } else if (first >= 0x80) {
      bits = {bits.value | unsigned{cursor.byte()} << second_bit, second_bit + 8};
    }
    return bits.over(recent_[0]);
  }
  void remember(Address address) { recent_ = {address, recent_[0], recent_[1]}; }

  bool operator==(const Parser&) const = default;

private:
  static constexpr std::size_t sync_zeros = 11;

  [[nodiscard]] Packet parse_control(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_exception(Cursor& cursor) const;
  [[nodiscard]] Packet parse_cycle_count(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_condition(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_address(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_q(unsigned header, Cursor& cursor) const;
  [[nodiscard]] Packet parse_source_address(unsigned header, Cursor& cursor) const;
  [[nodiscard]] ContextUpdate read_context(Cursor& cursor) const;

  Config config_;
  std::array<Address, 3> recent_{};
  std::uint64_t timestamp_ = 0;
  std::uint64_t cycle_threshold_ = 0;
};

}  // namespace tracebraid::coresight::etm4
