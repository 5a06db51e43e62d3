#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "formats/ftrace/dat/header.hpp"

namespace tracebraid::ftrace {

/// Pages of one CPU that follow each other in the file, and that decode without any others.
struct Block {
  std::uint32_t instance = 0;
  std::uint32_t cpu = 0;
  std::uint32_t stream = 0;
  ByteRange bytes;
  std::uint64_t missing_after = 0;  ///< Bytes of this CPU that the file lacks or hides.
};

/// Those of one CPU in their order. Streams are numbered by instance and then by CPU.
[[nodiscard]] std::vector<Block> list_blocks(const InputFile& file, const DatHeader& header);

/// The pages of a block. Compressed pieces that are broken are left out and counted.
struct BlockContent {
  std::string pages;
  std::uint64_t broken_bytes = 0;
};

[[nodiscard]] BlockContent read_block(const InputFile& file, const DatHeader& header,
                                      const Block& block);

}  // namespace tracebraid::ftrace
