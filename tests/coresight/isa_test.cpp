#include <gtest/gtest.h>

#include "hardware/isa/instruction.hpp"

// The opcodes and targets are those that GNU as and objdump give.

namespace tracebraid::coresight {
namespace {

struct Sample {
  const char* text;
  std::uint64_t address;
  std::uint32_t opcode;
  Waypoint waypoint;
  Purpose purpose = Purpose::jump;
  Place target;
};

using enum Waypoint;
using enum Purpose;
using enum Isa;

// clang-format off
constexpr Sample a32_samples[] = {
    {"b .-0x100000", 0x1000000, 0xEAFBFFFE, direct, jump, {0xF00000, a32}},
    {"bne .+8", 0x1000004, 0x1A000000, direct, jump, {0x100000C, a32}},
    {"bl .+0x123450", 0x1000008, 0xEB048D12, direct, call, {0x1123458, a32}},
    {"blx .-0x1232", 0x100000C, 0xFBFFFB71, direct, call, {0xFFEDDA, t32}},
    {"movs pc, lr", 0x1000010, 0xE1B0F00E, indirect, exception_return},
    {"ldm sp!, {r0, pc}^", 0x1000014, 0xE8FD8001, indirect, exception_return},
    {"bx r3", 0x1000018, 0xE12FFF13, indirect},
    {"bxj r3", 0x100001C, 0xE12FFF23, indirect},
    {"blx r3", 0x1000020, 0xE12FFF33, indirect, call},
    {"bx lr", 0x1000024, 0xE12FFF1E, indirect, function_return},
    {"mov pc, lr", 0x1000028, 0xE1A0F00E, indirect, function_return},
    {"mov pc, r2", 0x100002C, 0xE1A0F002, indirect},
    {"add pc, r2", 0x1000030, 0xE08FF002, indirect},
    {"pop {r4, pc}", 0x1000034, 0xE8BD8010, indirect, function_return},
    {"pop {r8, pc}", 0x1000038, 0xE8BD8100, indirect, function_return},
    {"ldr pc, [sp], #4", 0x100003C, 0xE49DF004, indirect, function_return},
    {"ldmdb fp, {fp, pc}", 0x1000040, 0xE91B8800, indirect, function_return},
    {"ldr pc, [r0, #8]", 0x1000044, 0xE590F008, indirect},
    {"ldr pc, [r0, r1, lsl #2]", 0x1000048, 0xE790F101, indirect},
    {"ldr pc, [pc, #-8]", 0x100004C, 0xE51FF008, indirect},
    {"eret", 0x1000050, 0xE160006E, indirect, exception_return},
    {"subs pc, lr, #4", 0x1000054, 0xE25EF004, indirect, exception_return},
    {"rfeia sp!", 0x1000058, 0xF8BD0A00, indirect, exception_return},
    {"rfedb r0", 0x100005C, 0xF9100A00, indirect, exception_return},
    {"isb", 0x1000060, 0xF57FF06F, in_line},
    {"dmb", 0x1000064, 0xF57FF05F, in_line},
    {"dsb", 0x1000068, 0xF57FF04F, in_line},
    {"wfi", 0x100006C, 0xE320F003, in_line},
    {"wfe", 0x1000070, 0xE320F002, in_line},
    {"mcr p15, 0, r0, c7, c5, 4", 0x1000074, 0xEE070F95, in_line},
    {"mcr p15, 0, r0, c7, c10, 4", 0x1000078, 0xEE070F9A, in_line},
    {"mcr p15, 0, r0, c7, c10, 5", 0x100007C, 0xEE070FBA, in_line},
    {"svc 0", 0x1000080, 0xEF000000, none},
    {"udf 1", 0x1000084, 0xE7F000F1, none},
    {"smc 0", 0x1000088, 0xE1600070, none},
    {"hvc 0", 0x100008C, 0xE1400070, none},
    {"nop", 0x1000090, 0xE320F000, none},
    {"sev", 0x1000094, 0xE320F004, none},
    {"yield", 0x1000098, 0xE320F001, none},
    {"clrex", 0x100009C, 0xF57FF01F, none},
    {"pld [r0]", 0x10000A0, 0xF5D0F000, none},
    {"pli [r0]", 0x10000A4, 0xF4D0F000, none},
    {"msr cpsr_c, r0", 0x10000A8, 0xE121F000, none},
    {"mrs r0, cpsr", 0x10000AC, 0xE10F0000, none},
    {"cpsid i", 0x10000B0, 0xF10C0080, none},
    {"mul r0, r1, r2", 0x10000B4, 0xE0000291, none},
    {"pop {r4, lr}", 0x10000B8, 0xE8BD4010, none},
    {"push {r4, lr}", 0x10000BC, 0xE92D4010, none},
    {"add r0, pc", 0x10000C0, 0xE080000F, none},
    {"cmp r0, #1", 0x10000C4, 0xE3500001, none},
    {"vmrs APSR_nzcv, fpscr", 0x10000C8, 0xEEF1FA10, none},
    {"sdiv r0, r1, r2", 0x10000CC, 0xE710F211, none},
    {"ldrex r0, [r1]", 0x10000D0, 0xE1910F9F, none},
};

constexpr Sample t32_samples[] = {
    {"b.n .-2000", 0x1000000, 0xE416, direct, jump, {0xFFF830, t32}},
    {"beq.n .-100", 0x1000002, 0xD0CC, direct, jump, {0xFFFF9E, t32}},
    {"bgt.w .-0x45678", 0x1000004, 0xF73A8CC2, direct, jump, {0xFBA98C, t32}},
    {"bgt.w .+0x85678", 0x1000008, 0xF3058B3A, direct, jump, {0x1085680, t32}},
    {"b.w .+0x456788", 0x100000C, 0xF056B3C2, direct, jump, {0x1456794, t32}},
    {"cbnz r0, .+100", 0x1000010, 0xBB80, direct, jump, {0x1000074, t32}},
    {"bl .-0x456788", 0x1000012, 0xF7A9F43A, direct, call, {0xBA988A, t32}},
    {"blx .+0x1002", 0x1000016, 0xF001E800, direct, call, {0x1001018, a32}},
    {"tbb [pc, r0]", 0x100001A, 0xE8DFF000, indirect},
    {"tbh [r1, r0, lsl #1]", 0x100001E, 0xE8D1F010, indirect},
    {"wfi.w", 0x1000022, 0xF3AF8003, in_line},
    {"bx r3", 0x1000026, 0x4718, indirect},
    {"bxj r3", 0x1000028, 0xF3C38F00, indirect},
    {"blx r3", 0x100002C, 0x4798, indirect, call},
    {"bx lr", 0x100002E, 0x4770, indirect, function_return},
    {"mov pc, lr", 0x1000030, 0x46F7, indirect, function_return},
    {"mov pc, r2", 0x1000032, 0x4697, indirect},
    {"add pc, r2", 0x1000034, 0x4497, indirect},
    {"pop {r4, pc}", 0x1000036, 0xBD10, indirect, function_return},
    {"pop {r8, pc}", 0x1000038, 0xE8BD8100, indirect, function_return},
    {"ldr pc, [sp], #4", 0x100003C, 0xF85DFB04, indirect, function_return},
    {"ldmdb fp, {fp, pc}", 0x1000040, 0xE91B8800, indirect, function_return},
    {"ldr pc, [r0, #8]", 0x1000044, 0xF8D0F008, indirect},
    {"ldr pc, [r0, r1, lsl #2]", 0x1000048, 0xF850F021, indirect},
    {"ldr pc, [pc, #-8]", 0x100004C, 0xF85FF008, indirect},
    {"eret", 0x1000050, 0xF3DE8F00, indirect, exception_return},
    {"subs pc, lr, #4", 0x1000054, 0xF3DE8F04, indirect, exception_return},
    {"rfeia sp!", 0x1000058, 0xE9BDC000, indirect, exception_return},
    {"rfedb r0", 0x100005C, 0xE810C000, indirect, exception_return},
    {"isb", 0x1000060, 0xF3BF8F6F, in_line},
    {"dmb", 0x1000064, 0xF3BF8F5F, in_line},
    {"dsb", 0x1000068, 0xF3BF8F4F, in_line},
    {"wfi", 0x100006C, 0xBF30, in_line},
    {"wfe", 0x100006E, 0xBF20, in_line},
    {"mcr p15, 0, r0, c7, c5, 4", 0x1000070, 0xEE070F95, in_line},
    {"mcr p15, 0, r0, c7, c10, 4", 0x1000074, 0xEE070F9A, in_line},
    {"mcr p15, 0, r0, c7, c10, 5", 0x1000078, 0xEE070FBA, in_line},
    {"svc 0", 0x100007C, 0xDF00, none},
    {"udf 1", 0x100007E, 0xDE01, none},
    {"smc 0", 0x1000080, 0xF7F08000, none},
    {"hvc 0", 0x1000084, 0xF7E08000, none},
    {"nop", 0x1000088, 0xBF00, none},
    {"sev", 0x100008A, 0xBF40, none},
    {"yield", 0x100008C, 0xBF10, none},
    {"clrex", 0x100008E, 0xF3BF8F2F, none},
    {"pld [r0]", 0x1000092, 0xF890F000, none},
    {"pli [r0]", 0x1000096, 0xF990F000, none},
    {"msr cpsr_c, r0", 0x100009A, 0xF3808100, none},
    {"mrs r0, cpsr", 0x100009E, 0xF3EF8000, none},
    {"cpsid i", 0x10000A2, 0xB672, none},
    {"mul r0, r1, r2", 0x10000A4, 0xFB01F002, none},
    {"pop {r4, lr}", 0x10000A8, 0xE8BD4010, none},
    {"push {r4, lr}", 0x10000AC, 0xB510, none},
    {"add r0, pc", 0x10000AE, 0x4478, none},
    {"cmp r0, #1", 0x10000B0, 0x2801, none},
    {"vmrs APSR_nzcv, fpscr", 0x10000B2, 0xEEF1FA10, none},
    {"sdiv r0, r1, r2", 0x10000B6, 0xFB91F0F2, none},
    {"ldrex r0, [r1]", 0x10000BA, 0xE8510F00, none},
    {"le lr, 1b", 0x1000000, 0xF00FC003, direct, jump, {0x1000000, t32}},
    {"le 1b", 0x1000004, 0xF02FC005, direct, jump, {0x1000000, t32}},
    {"letp lr, 1b", 0x1000008, 0xF01FC007, direct, jump, {0x1000000, t32}},
    {"wls lr, r0, 2f", 0x100000C, 0xF040C02D, direct, jump, {0x1000068, t32}},
    {"wlstp.16 lr, r0, 2f", 0x1000010, 0xF010C02B, direct, jump, {0x1000068, t32}},
    {"dls lr, r0", 0x1000014, 0xF040E001, none},
    {"lctp", 0x1000018, 0xF00FE001, none},
    {"clrm {r0, apsr}", 0x100001C, 0xE89F8001, none},
    {"bxns lr", 0x1000020, 0x4774, indirect, function_return},
    {"blxns r1", 0x1000022, 0x478C, indirect, call},
    {"sg", 0x1000024, 0xE97FE97F, none},
};
// clang-format on

void expect_as(const Sample& sample, const Instruction& found) {
  SCOPED_TRACE(sample.text);
  EXPECT_EQ(found.waypoint, sample.waypoint);
  EXPECT_EQ(found.purpose, sample.purpose);
  EXPECT_EQ(found.target, sample.target);
}

Instruction classify_thumb(const Sample& sample, const WaypointRules& rules) {
  const std::uint32_t both =
      sample.opcode > 0xFFFF ? sample.opcode : sample.opcode << 16U | 0xFFFFU;
  return classify_t32(static_cast<std::uint16_t>(both >> 16U), static_cast<std::uint16_t>(both),
                      sample.address, rules);
}

constexpr WaypointRules all_waypoints{.barriers = true, .waits = true, .m_profile = true};

TEST(Isa, ClassifiesA32) {
  for (const Sample& sample : a32_samples) {
    expect_as(sample, classify_a32(sample.opcode, sample.address, all_waypoints));
  }
}

TEST(Isa, ClassifiesT32) {
  for (const Sample& sample : t32_samples) {
    expect_as(sample, classify_thumb(sample, all_waypoints));
    EXPECT_EQ(classify_thumb(sample, all_waypoints).size, sample.opcode > 0xFFFF ? 4 : 2);
  }
}

TEST(Isa, OnlyIsbIsAWaypointWhateverTheRules) {
  const auto expected = [](const Sample& sample) {
    const std::string_view text = sample.text;
    return text == "isb" || text.ends_with("c5, 4") ? in_line : none;
  };
  for (const Sample& sample : a32_samples) {
    if (sample.waypoint == in_line) {
      EXPECT_EQ(classify_a32(sample.opcode, 0, {}).waypoint, expected(sample)) << sample.text;
    }
  }
  for (const Sample& sample : t32_samples) {
    if (sample.waypoint == in_line) {
      EXPECT_EQ(classify_thumb(sample, {}).waypoint, expected(sample)) << sample.text;
    }
  }
}

}  // namespace
}  // namespace tracebraid::coresight
