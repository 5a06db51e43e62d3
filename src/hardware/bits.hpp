#pragma once

#include <cstdint>
#include <string>

#include "base/bytes.hpp"

namespace tracebraid::coresight {

[[nodiscard]] constexpr bool has_bit(std::uint64_t value, unsigned index) {
  return (value >> index & 1U) != 0;
}

/// Bits `high` to `low` of a register or a header.
[[nodiscard]] constexpr std::uint64_t bit_field(std::uint64_t value, unsigned high, unsigned low) {
  return value >> low & low_bits(high - low + 1);
}

[[nodiscard]] constexpr std::uint64_t from_gray(std::uint64_t value) {
  for (unsigned shift = 1; shift < 64; shift *= 2) {
    value ^= value >> shift;
  }
  return value;
}

/// Atoms as Arm writes them, oldest first: "E" for a set bit of `taken`, and "N" for a clear one.
[[nodiscard]] inline std::string atom_letters(std::uint32_t taken, unsigned count) {
  std::string letters;
  for (unsigned index = 0; index < count; ++index) {
    letters += has_bit(taken, index) ? 'E' : 'N';
  }
  return letters;
}

}  // namespace tracebraid::coresight
