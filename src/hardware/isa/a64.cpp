#include "base/bytes.hpp"
#include "hardware/isa/instruction.hpp"

namespace tracebraid::coresight {
namespace {

struct A64Pattern {
  std::uint32_t mask;
  std::uint32_t bits;
  Waypoint waypoint;
  Purpose purpose = Purpose::jump;
  /// Of a direct branch: where its signed offset, in words, lies in the opcode.
  unsigned offset_shift = 0;
  unsigned offset_bits = 0;
  /// The rule without which it is no waypoint.
  bool WaypointRules::*rule = nullptr;
};

constexpr A64Pattern direct_a64(std::uint32_t mask, std::uint32_t bits, unsigned offset_shift,
                                unsigned offset_bits, Purpose purpose = Purpose::jump) {
  return {mask, bits, Waypoint::direct, purpose, offset_shift, offset_bits};
}

constexpr A64Pattern in_line_a64(std::uint32_t mask, std::uint32_t bits,
                                 bool WaypointRules::*rule = nullptr) {
  return {.mask = mask, .bits = bits, .waypoint = Waypoint::in_line, .rule = rule};
}

// The indirect branches include their forms with pointer authentication.
constexpr A64Pattern a64_waypoints[] = {
    direct_a64(0xFF000000, 0x54000000, 5, 19),                                // B.cond, BC.cond
    direct_a64(0xFC000000, 0x14000000, 0, 26),                                // B
    direct_a64(0xFC000000, 0x94000000, 0, 26, Purpose::call),                 // BL
    direct_a64(0x7E000000, 0x34000000, 5, 19),                                // CBZ, CBNZ
    direct_a64(0x7E000000, 0x36000000, 5, 14),                                // TBZ, TBNZ
    direct_a64(0x7E000000, 0x74000000, 5, 9),                                 // CB, CBB, CBH
    {0xFFFFF000, 0xD65F0000, Waypoint::indirect, Purpose::function_return},   // RET
    {0xFFC0001F, 0x5500001F, Waypoint::indirect, Purpose::function_return},   // RETAASPPC
    {0xFEFFF000, 0xD61F0000, Waypoint::indirect},                             // BR
    {0xFEFFF000, 0xD63F0000, Waypoint::indirect, Purpose::call},              // BLR
    {0xFFFFF000, 0xD69F0000, Waypoint::indirect, Purpose::exception_return},  // ERET
    {0xFFFFFBFF, 0xD6FF03E0, Waypoint::indirect, Purpose::exception_return},  // TEXIT
    in_line_a64(0xFFFFF0FF, 0xD50330DF),                                      // ISB
    in_line_a64(0xFFFFFFE0, 0xD5233060),                                      // TSTART
    in_line_a64(0xFFFFFFDF, 0xD503205F, &WaypointRules::waits),               // WFE, WFI
    in_line_a64(0xFFFFFFC0, 0xD5031000, &WaypointRules::waits),               // WFET, WFIT
};

}  // namespace

Instruction classify_a64(std::uint32_t opcode, std::uint64_t address, const WaypointRules& rules) {
  const bool is_branch_or_system = (opcode & 0x1C000000U) == 0x14000000U;
  if (!is_branch_or_system) {
    return {};
  }
  for (const A64Pattern& pattern : a64_waypoints) {
    if ((opcode & pattern.mask) != pattern.bits ||
        (pattern.rule != nullptr && !(rules.*pattern.rule))) {
      continue;
    }
    Instruction instruction{.waypoint = pattern.waypoint, .purpose = pattern.purpose};
    if (pattern.waypoint == Waypoint::direct) {
      const std::int64_t words = sign_extend(opcode >> pattern.offset_shift, pattern.offset_bits);
      instruction.target = {address + static_cast<std::uint64_t>(words * 4), Isa::a64};
    }
    return instruction;
  }
  return {};
}

}  // namespace tracebraid::coresight
