#pragma once

#include <cstdint>
#include <string>

namespace tracebraid {

struct Function {
  std::string name;           ///< Demangled.
  std::uint64_t address = 0;  ///< Of its first instruction: without Arm's Thumb bit.
  std::uint64_t size = 0;
};

}  // namespace tracebraid
