#include "hardware/isa/listing.hpp"

#include <bit>

namespace tracebraid::coresight {
namespace {

/// Armv8.1-M's loop branches are undefined instructions elsewhere, so they can always be looked
/// for.
constexpr WaypointRules all_branches{.m_profile = true};

bool is_branch(const Instruction& instruction) {
  return instruction.waypoint == Waypoint::direct || instruction.waypoint == Waypoint::indirect;
}

bool is_conditional_a32(std::uint32_t opcode) {
  constexpr std::uint32_t always = 0xE;
  return opcode >> 28U < always && is_branch(classify_a32(opcode, 0, all_branches));
}

bool is_conditional_a64(std::uint32_t opcode) {
  const bool is_b_or_bl = (opcode & 0x7C000000U) == 0x14000000U;
  return !is_b_or_bl && classify_a64(opcode, 0, all_branches).waypoint == Waypoint::direct;
}

/// Of a T32 branch outside an IT block.
bool has_own_condition(std::uint16_t first, std::uint16_t second) {
  if (!is_wide_t32(first)) {
    return (first & 0xF000U) == 0xD000U || (first & 0xF500U) == 0xB100U;  // B<cond>, CBZ, CBNZ
  }
  const bool is_b_cond = (second & 0xD000U) == 0x8000U && (first & 0x0380U) != 0x0380U;
  const bool is_loop = (second & 0xF001U) == 0xC001U;
  return (first & 0xF800U) == 0xF000U && (is_b_cond || is_loop);
}

/// How many instructions an IT makes conditional; 0 for any other.
unsigned it_block_length(std::uint16_t first) {
  const unsigned mask = first & 0xFU;
  const bool is_always = (first & 0xF0U) == 0xE0U;
  return (first & 0xFF00U) == 0xBF00U && mask != 0 && !is_always ? 4 - std::countr_zero(mask) : 0;
}

std::vector<ListedInstruction> list_t32(Bytes code, std::uint64_t address) {
  std::vector<ListedInstruction> listing;
  unsigned left_in_it_block = 0;
  for (std::size_t at = 0; at + 2 <= code.size(); at += listing.back().size) {
    const auto first = load_little<std::uint16_t>(&code[at]);
    if (is_wide_t32(first) && at + 4 > code.size()) {
      break;
    }
    const std::uint16_t second = is_wide_t32(first) ? load_little<std::uint16_t>(&code[at + 2]) : 0;
    const Instruction instruction = classify_t32(first, second, 0, all_branches);
    const bool has_condition = left_in_it_block != 0 || has_own_condition(first, second);
    listing.push_back({address + at, instruction.size, has_condition && is_branch(instruction)});
    left_in_it_block = left_in_it_block != 0 ? left_in_it_block - 1 : it_block_length(first);
  }
  return listing;
}

}  // namespace

std::vector<ListedInstruction> list_instructions(Bytes code, Place start) {
  if (start.isa == Isa::t32) {
    return list_t32(code, start.address);
  }
  std::vector<ListedInstruction> listing;
  for (std::size_t at = 0; start.isa != Isa::other && at + 4 <= code.size(); at += 4) {
    const auto opcode = load_little<std::uint32_t>(&code[at]);
    listing.push_back(
        {start.address + at, 4,
         start.isa == Isa::a32 ? is_conditional_a32(opcode) : is_conditional_a64(opcode)});
  }
  return listing;
}

}  // namespace tracebraid::coresight
