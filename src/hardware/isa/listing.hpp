#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.hpp"
#include "hardware/isa/instruction.hpp"

namespace tracebraid::coresight {

struct ListedInstruction {
  std::uint64_t address = 0;
  std::uint8_t size = 0;
  bool is_conditional_branch = false;  ///< Calls and returns with a condition count.
};

/// The instructions in `code`, which lies at `start` and holds no data. A trace never needs this:
/// it says itself where instructions begin and which branches fall through.
[[nodiscard]] std::vector<ListedInstruction> list_instructions(Bytes code, Place start);

}  // namespace tracebraid::coresight
