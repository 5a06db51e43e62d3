#include "hardware/isa/listing.hpp"

#include <gtest/gtest.h>

#include <string>

namespace tracebraid::coresight {
namespace {

/// A letter for each instruction: "c" for a conditional branch, "." for any other.
template <typename Word>
std::string conditions(Isa isa, std::initializer_list<Word> words) {
  const Bytes code(reinterpret_cast<const std::uint8_t*>(words.begin()),
                   words.size() * sizeof(Word));
  std::string letters;
  for (const ListedInstruction& instruction : list_instructions(code, {0x8000, isa})) {
    letters += instruction.is_conditional_branch ? 'c' : '.';
  }
  return letters;
}

TEST(Listing, A64) {
  // b.ne, cbz, tbnz; b, bl, ret, br, csel
  EXPECT_EQ(conditions<std::uint32_t>(Isa::a64, {0x54000041, 0xB4000040, 0x37080040, 0x14000002,
                                                 0x94000002, 0xD65F03C0, 0xD61F0020, 0x9A820020}),
            "ccc.....");
}

TEST(Listing, A32) {
  // bne, bxeq lr, popne {r4, pc}, blgt; b, blx label, moveq
  EXPECT_EQ(conditions<std::uint32_t>(Isa::a32, {0x1A000000, 0x012FFF1E, 0x18BD8010, 0xCB000000,
                                                 0xEA000000, 0xFA000000, 0x01A00001}),
            "cccc...");
}

TEST(Listing, T32) {
  // bne, cbz, bne.w, le; b, b.w, bl, svc
  EXPECT_EQ(conditions<std::uint16_t>(Isa::t32, {0xD100, 0xB100, 0xF040, 0x8000, 0xF00F, 0xC007,
                                                 0xE000, 0xF000, 0xB800, 0xF000, 0xF800, 0xDF00}),
            "cccc....");
}

TEST(Listing, AnItBlockLendsItsCondition) {
  // ite eq; moveq; bxne lr; bx lr; then half of a wide instruction
  EXPECT_EQ(conditions<std::uint16_t>(Isa::t32, {0xBF0C, 0x4608, 0x4770, 0x4770, 0xF000}), "..c.");
}

}  // namespace
}  // namespace tracebraid::coresight
