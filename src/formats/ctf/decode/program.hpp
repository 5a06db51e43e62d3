#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "formats/ctf/decode/layout.hpp"
#include "formats/ctf/decode/usual_header.hpp"
#include "model/event_class.hpp"

// Metadata compiled to flat programs. Neighbouring fields of fixed size form one *run*, which is
// aligned and checked against the end of the packet once; its fields then lie at known offsets.
// For { uint32 a; uint16 n; string s; uint8 v[n]; } the program is
//
//   run     48 bits, with the loads a -> slot 0 and n -> slot 1
//   save    n, at bit 32 of the run -> register 13
//   terminated_text -> slot 2
//   scalars as many as register 13 says -> slot 3
//   end
//
// A program writes to a *frame* of slots: the event's fields, and after them the members of its
// nested structures and variants.

namespace tracebraid::ctf {

/// How bits in the stream become a slot.
struct Scalar {
  Shape shape = Shape::integer;  ///< `varint` stands for the one that was read last.
  std::uint8_t bits = 0;
  bool is_signed = false;
  bool big_endian = false;
  bool reversed_bits = false;

  /// On a byte boundary, its slot is its bytes as they are, with the sign extended.
  [[nodiscard]] bool is_plain() const {
    return (shape == Shape::integer || (shape == Shape::real && bits == 64)) && !reversed_bits &&
           (!big_endian || bits == 8);
  }
  [[nodiscard]] std::uint64_t sign_bit() const {
    return is_signed ? std::uint64_t{1} << (bits - 1U) : 0;
  }
};

/// The common case, done without a branch: a little-endian integer that begins on a known byte.
struct Load {
  std::uint64_t mask = 0;
  std::uint64_t sign = 0;  ///< The sign bit, or 0.
  std::uint32_t byte = 0;  ///< From the byte in which the run begins.
  std::uint32_t target = 0;
};

/// UTF-8 text of a fixed size, padded with NULs.
struct TextLoad {
  std::uint32_t byte = 0;
  std::uint32_t size = 0;
  std::uint32_t target = 0;
};

enum class Op : std::uint8_t {
  run,              ///< Aligns, takes `size` bits, and does its `loads` and `texts`.
  value,            ///< The scalar at bit `size` of the run, to slot `target`.
  save,             ///< The same, to register `target`.
  time,             ///< The same, as the event's timestamp.
  link,             ///< Lets slot `target` refer to slot `first` of the frame, with `count`.
  varint,           ///< Reads a LEB128 number for the `value`, `save` or `time` that follows.
  terminated_text,  ///< Up to a NUL.
  sized_text,       ///< The length is in register `source`, or else it is `size`.
  blob,             ///< With a length as above.
  scalars,          ///< An array of scalars, `stride` bits apart, with a length as above.
  array,            ///< Runs the next instructions for each element, in a frame of `count` slots.
  select,           ///< Jumps by register `source` and the branches from `first`, `count` of them.
  jump,
  byte_boundary,  ///< Fails inside a byte, where the byte order cannot change.
  end,
};

struct Instruction {
  Op op = Op::end;
  Scalar scalar;
  Encoding encoding = Encoding::utf8;
  std::uint32_t target = 0;
  std::uint32_t source = no_register;
  std::uint32_t first = 0;
  std::uint32_t count = 0;

  std::uint32_t next = 0;     ///< Where `jump` goes, and `array` when it is done.
  std::uint32_t padding = 0;  ///< The alignment less one.
  std::uint64_t size = 0;
  std::uint64_t stride = 0;  ///< For `array`, the least size of an element.
  std::vector<Load> loads;
  std::vector<TextLoad> texts;
};

struct Branch {
  std::uint64_t first = 0;
  std::uint64_t extent = 0;
  std::uint32_t next = 0;
};

/// Where one program starts in `Code::instructions`.
struct Routine {
  std::uint32_t entry = 0;
  std::uint32_t frame_size = 0;
};

struct Code {
  std::vector<Instruction> instructions;
  std::vector<Branch> branches;
  std::uint32_t registers = 0;
};

struct EventProgram {
  EventClass type;
  Routine body;  ///< Both contexts and the payload. It leaves the packet's slots to its caller.
};

struct StreamProgram {
  std::uint64_t id = 0;
  RoleWidths widths;
  std::optional<Clock> clock;
  bool has_time_field = false;  ///< Its time is `Metadata::time_field`, which an event may lack.
  Routine packet_context;
  EventClass packet_fields;  ///< What every event shows of its packet.
  Routine event_header;
  std::optional<UsualHeader> usual_header;
  std::map<std::uint64_t, EventProgram> events;
  std::vector<const EventProgram*> events_by_small_id;

  [[nodiscard]] bool has(Role role) const { return widths[role] != 0; }
  [[nodiscard]] unsigned widest_timestamp() const {
    return std::max({widths[Role::begin_time], widths[Role::end_time], widths[Role::event_time]});
  }
  /// Otherwise a file is one packet, with nothing but events to find one's way by.
  [[nodiscard]] bool has_packet_sizes() const {
    return has(Role::total_length) || has(Role::content_length);
  }
  [[nodiscard]] const EventProgram* event(std::uint64_t event_id) const {
    if (event_id < events_by_small_id.size()) [[likely]] {
      return events_by_small_id[event_id];
    }
    const auto found = events.find(event_id);
    return found == events.end() ? nullptr : &found->second;
  }
};

struct TraceProgram {
  Code code;
  Routine packet_header;
  RoleWidths widths;
  std::optional<Uuid> uuid;
  /// CTF 2 demands it. Producers of CTF 1.8 are known to write packets with another UUID.
  bool uuid_must_match = false;
  std::map<std::uint64_t, StreamProgram> streams;

  [[nodiscard]] bool has_clock() const {
    return std::ranges::any_of(streams,
                               [](const auto& entry) { return entry.second.clock.has_value(); });
  }
};

/// Throws MetadataError.
[[nodiscard]] TraceProgram compile(const Metadata& metadata);

}  // namespace tracebraid::ctf
