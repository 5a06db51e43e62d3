#pragma once

#include <cstdint>
#include <string_view>

namespace tracebraid::coresight {

enum class Isa : std::uint8_t {
  a32,
  t32,
  a64,
  other,  ///< Jazelle or ThumbEE, which are not followed.
};

[[nodiscard]] constexpr std::string_view name_of(Isa isa) {
  constexpr std::string_view names[] = {"A32", "T32", "A64", "other"};
  return names[static_cast<unsigned>(isa)];
}

/// Where an instruction is, and how to read it.
struct Place {
  std::uint64_t address = 0;
  Isa isa = Isa::other;

  bool operator==(const Place&) const = default;
};

/// Whether a trace unit reports an instruction, and how the way goes on if it is taken.
enum class Waypoint : std::uint8_t {
  none,
  in_line,   ///< Reported but no branch, such as ISB.
  direct,    ///< To `Instruction::target`.
  indirect,  ///< To where the trace says.
};

/// What a branch is for.
enum class Purpose : std::uint8_t {
  jump,
  call,  ///< Sets the link register.
  function_return,
  exception_return,
};

/// Which instructions are waypoints besides branches and ISB.
struct WaypointRules {
  bool barriers = false;   ///< DMB and DSB.
  bool waits = false;      ///< WFI and WFE, and their forms with a timeout.
  bool m_profile = false;  ///< Armv8.1-M's loop branches, and returns to Non-secure state.
};

/// All that following a trace needs to know of an instruction.
struct Instruction {
  std::uint8_t size = 4;
  Waypoint waypoint = Waypoint::none;
  Purpose purpose = Purpose::jump;
  Place target;  ///< Of a direct branch.
};

[[nodiscard]] Instruction classify_a32(std::uint32_t opcode, std::uint64_t address,
                                       const WaypointRules& rules);

[[nodiscard]] constexpr bool is_wide_t32(std::uint16_t first) { return first >= 0xE800; }

/// `second` is read only if `is_wide_t32(first)`.
[[nodiscard]] Instruction classify_t32(std::uint16_t first, std::uint16_t second,
                                       std::uint64_t address, const WaypointRules& rules);

[[nodiscard]] Instruction classify_a64(std::uint32_t opcode, std::uint64_t address,
                                       const WaypointRules& rules);

}  // namespace tracebraid::coresight
