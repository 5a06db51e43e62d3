#include <cstdint>
#include <span>

#include "base/bytes.hpp"
#include "hardware/bits.hpp"
#include "hardware/isa/instruction.hpp"

// The waypoints of A32 and T32, as tables in which the first match counts. A T32 opcode has its
// first halfword in the upper half.

namespace tracebraid::coresight {
namespace {

enum class Form : std::uint8_t {
  plain,  ///< Keeps a later, wider pattern from matching.
  branch,
  branch_link,
  indirect_jump,
  indirect_call,
  function_return,
  exception_return,
  synchronise,
  barrier,
  wait,
};

struct Pattern {
  std::uint32_t mask;
  std::uint32_t value;
  Form form;
  Place (*target)(std::uint32_t opcode, std::uint64_t address) = nullptr;
};

constexpr std::uint32_t opcode_bits(std::uint32_t opcode, unsigned high, unsigned low) {
  return static_cast<std::uint32_t>(bit_field(opcode, high, low));
}

constexpr Place displaced(std::uint64_t pc, std::int64_t offset, Isa isa) {
  return {static_cast<std::uint32_t>(pc + offset), isa};
}

Place a32_target(std::uint32_t opcode, std::uint64_t address) {
  return displaced(address + 8, sign_extend(opcode << 2U, 26), Isa::a32);
}

Place a32_exchange_target(std::uint32_t opcode, std::uint64_t address) {
  return {a32_target(opcode, address).address + 2 * opcode_bits(opcode, 24, 24), Isa::t32};
}

template <unsigned Bits>
Place t16_target(std::uint32_t opcode, std::uint64_t address) {
  return displaced(address + 4, 2 * sign_extend(opcode >> 16U, Bits), Isa::t32);
}

Place compare_target(std::uint32_t opcode, std::uint64_t address) {
  const std::uint32_t offset =
      (opcode_bits(opcode, 25, 25) << 6U) | (opcode_bits(opcode, 23, 19) << 1U);
  return displaced(address + 4, offset, Isa::t32);
}

Place t32_conditional_target(std::uint32_t opcode, std::uint64_t address) {
  const std::uint32_t offset =
      opcode_bits(opcode, 26, 26) << 20U | opcode_bits(opcode, 11, 11) << 19U |
      opcode_bits(opcode, 13, 13) << 18U | opcode_bits(opcode, 21, 16) << 12U |
      opcode_bits(opcode, 10, 0) << 1U;
  return displaced(address + 4, sign_extend(offset, 21), Isa::t32);
}

Place t32_target(std::uint32_t opcode, std::uint64_t address) {
  const std::uint32_t sign = opcode_bits(opcode, 26, 26);
  const std::uint32_t offset = sign << 24U | (opcode_bits(~opcode, 13, 13) ^ sign) << 23U |
                               (opcode_bits(~opcode, 11, 11) ^ sign) << 22U |
                               opcode_bits(opcode, 25, 16) << 12U |
                               opcode_bits(opcode, 10, 0) << 1U;
  return displaced(address + 4, sign_extend(offset, 25), Isa::t32);
}

Place t32_exchange_target(std::uint32_t opcode, std::uint64_t address) {
  return {t32_target(opcode, address & ~std::uint64_t{3}).address, Isa::a32};
}

template <int Direction>
Place loop_target(std::uint32_t opcode, std::uint64_t address) {
  const std::int64_t offset = opcode_bits(opcode, 10, 1) << 2U | opcode_bits(opcode, 11, 11) << 1U;
  return displaced(address + 4, Direction * offset, Isa::t32);
}

// clang-format off
constexpr Pattern a32_unconditional[] = {
    {0xFE000000, 0xFA000000, Form::branch_link, a32_exchange_target},  // BLX label
    {0xFE500000, 0xF8100000, Form::exception_return},                  // RFE
    {0xFFF000F0, 0xF5700060, Form::synchronise},                       // ISB
    {0xFFF000E0, 0xF5700040, Form::barrier},                           // DSB, DMB
};

constexpr Pattern a32_conditional[] = {
    {0x0F000000, 0x0A000000, Form::branch, a32_target},       // B
    {0x0F000000, 0x0B000000, Form::branch_link, a32_target},  // BL
    {0x0FF000FF, 0x0120001E, Form::function_return},          // BX LR
    {0x0FF000F0, 0x01200010, Form::indirect_jump},            // BX
    {0x0FF000F0, 0x01200020, Form::indirect_jump},            // BXJ
    {0x0FF000F0, 0x01200030, Form::indirect_call},            // BLX register
    {0x0FF000F0, 0x01600060, Form::exception_return},         // ERET
    {0x0E508000, 0x08508000, Form::exception_return},         // LDM {..., PC}^
    {0x0E508000, 0x08108000, Form::function_return},          // LDM {..., PC}
    {0x0E5FF000, 0x041DF000, Form::function_return},          // LDR PC, [SP...]
    {0x0E50F000, 0x0410F000, Form::indirect_jump},            // LDR PC, immediate offset
    {0x0E50F010, 0x0610F000, Form::indirect_jump},            // LDR PC, register offset
    {0x0FFF00FE, 0x03200002, Form::wait},                     // WFE, WFI
    {0x0FFF0FFF, 0x0E070F95, Form::synchronise},              // ISB through CP15
    {0x0FFF0FDF, 0x0E070F9A, Form::barrier},                  // DSB, DMB through CP15
    {0x0D800000, 0x01000000, Form::plain},                    // comparisons, MSR, hints
    {0x0E000090, 0x00000090, Form::plain},                    // multiplies, halfword loads
    {0x0C10F000, 0x0010F000, Form::exception_return},         // SUBS PC, MOVS PC...
    {0x0FF0FFFF, 0x01A0F00E, Form::function_return},          // MOV PC, LR
    {0x0C10F000, 0x0000F000, Form::indirect_jump},            // ADD PC, MOV PC...
};

constexpr Pattern t32_narrow[] = {
    {0xFE000000, 0xDE000000, Form::plain},                   // UDF, SVC
    {0xF0000000, 0xD0000000, Form::branch, t16_target<8>},   // B with a condition
    {0xF8000000, 0xE0000000, Form::branch, t16_target<11>},  // B
    {0xF5000000, 0xB1000000, Form::branch, compare_target},  // CBZ, CBNZ
    {0xFFF80000, 0x47700000, Form::function_return},         // BX LR, BXNS LR
    {0xFF800000, 0x47000000, Form::indirect_jump},           // BX, BXNS
    {0xFF800000, 0x47800000, Form::indirect_call},           // BLX, BLXNS
    {0xFF000000, 0xBD000000, Form::function_return},         // POP {..., PC}
    {0xFFFF0000, 0x46F70000, Form::function_return},         // MOV PC, LR
    {0xFD870000, 0x44870000, Form::indirect_jump},           // ADD PC, MOV PC
    {0xFFEF0000, 0xBF200000, Form::wait},                    // WFE, WFI
};

constexpr Pattern t32_wide[] = {
    {0xF800D000, 0xF000D000, Form::branch_link, t32_target},           // BL
    {0xF800D001, 0xF000C000, Form::branch_link, t32_exchange_target},  // BLX label
    {0xF800D000, 0xF0009000, Form::branch, t32_target},                // B
    {0xFFF0D000, 0xF3C08000, Form::indirect_jump},                     // BXJ
    {0xFFF0D000, 0xF3D08000, Form::exception_return},                  // SUBS PC, LR and ERET
    {0xFFF0D0F0, 0xF3B08060, Form::synchronise},                       // ISB
    {0xFFF0D0E0, 0xF3B08000, Form::synchronise},                       // ENTERX, LEAVEX
    {0xFFF0D0E0, 0xF3B08040, Form::barrier},                           // DSB, DMB
    {0xFFF0D7FE, 0xF3A08002, Form::wait},                              // WFE, WFI
    {0xFB80D000, 0xF3808000, Form::plain},                             // other control
    {0xF800D000, 0xF0008000, Form::branch, t32_conditional_target},    // B with a condition
    {0xFFD00000, 0xE8100000, Form::exception_return},                  // RFEDB
    {0xFFD00000, 0xE9900000, Form::exception_return},                  // RFEIA
    {0xFFF000E0, 0xE8D00000, Form::indirect_jump},                     // TBB, TBH
    {0xFFFF0000, 0xE89F0000, Form::plain},                             // CLRM
    {0xFFD08000, 0xE8908000, Form::function_return},                   // LDMIA {..., PC}
    {0xFFD08000, 0xE9108000, Form::function_return},                   // LDMDB {..., PC}
    {0xFF7FF000, 0xF85DF000, Form::function_return},                   // LDR PC, [SP...]
    {0xFF70F000, 0xF850F000, Form::indirect_jump},                     // LDR PC
    {0xFFFF0FFF, 0xEE070F95, Form::synchronise},                       // ISB through CP15
    {0xFFFF0FDF, 0xEE070F9A, Form::barrier},                           // DSB, DMB through CP15
};

constexpr Pattern t32_loops[] = {
    {0xFFCFF001, 0xF00FC001, Form::branch, loop_target<-1>},  // LE, LETP
    {0xFF80F001, 0xF000C001, Form::branch, loop_target<+1>},  // WLS, WLSTP
};
// clang-format on

Instruction match(std::span<const Pattern> patterns, std::uint32_t opcode, std::uint8_t size,
                  std::uint64_t address, const WaypointRules& rules) {
  const auto in_line = [size](bool is_traced) {
    return Instruction{size, is_traced ? Waypoint::in_line : Waypoint::none};
  };
  for (const Pattern& pattern : patterns) {
    if ((opcode & pattern.mask) != pattern.value) {
      continue;
    }
    switch (pattern.form) {
      case Form::plain: return in_line(false);
      case Form::branch:
        return {size, Waypoint::direct, Purpose::jump, pattern.target(opcode, address)};
      case Form::branch_link:
        return {size, Waypoint::direct, Purpose::call, pattern.target(opcode, address)};
      case Form::indirect_jump: return {size, Waypoint::indirect, Purpose::jump};
      case Form::indirect_call: return {size, Waypoint::indirect, Purpose::call};
      case Form::function_return: return {size, Waypoint::indirect, Purpose::function_return};
      case Form::exception_return: return {size, Waypoint::indirect, Purpose::exception_return};
      case Form::synchronise: return in_line(true);
      case Form::barrier: return in_line(rules.barriers);
      case Form::wait: return in_line(rules.waits);
    }
  }
  return in_line(false);
}

}  // namespace

Instruction classify_a32(std::uint32_t opcode, std::uint64_t address, const WaypointRules& rules) {
  return opcode >= 0xF0000000 ? match(a32_unconditional, opcode, 4, address, rules)
                              : match(a32_conditional, opcode, 4, address, rules);
}

Instruction classify_t32(std::uint16_t first, std::uint16_t second, std::uint64_t address,
                         const WaypointRules& rules) {
  const std::uint32_t opcode = std::uint32_t{first} << 16U | second;
  if (!is_wide_t32(first)) {
    return match(t32_narrow, opcode, 2, address, rules);
  }
  const Instruction instruction = match(t32_wide, opcode, 4, address, rules);
  return instruction.waypoint == Waypoint::none && rules.m_profile
             ? match(t32_loops, opcode, 4, address, rules)
             : instruction;
}

}  // namespace tracebraid::coresight
