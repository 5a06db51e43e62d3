#include "formats/ftrace/dat/blocks.hpp"

#include <algorithm>

// A compressed CPU has a count of its pieces, and then the pieces: each has its packed size, its
// plain size and its packed pages.

namespace tracebraid::ftrace {
namespace {

/// Of plain pages. They give about as many rows as one batch should hold.
constexpr std::uint64_t block_bytes = std::uint64_t{128} * 1024;
constexpr std::uint64_t piece_head_bytes = 8;

struct PieceHead {
  std::uint32_t packed_size;
  std::uint32_t plain_size;
};

PieceHead piece_head(std::string_view bytes, const DatHeader& header) {
  return {load<std::uint32_t>(bytes.data(), header.kernel.is_big_endian),
          load<std::uint32_t>(&bytes[4], header.kernel.is_big_endian)};
}

void list_plain_blocks(const InputFile& file, std::uint32_t page_size, Block block,
                       std::vector<Block>& blocks) {
  const ByteRange stated = block.bytes;
  const std::uint64_t end = std::clamp(file.size(), stated.begin, stated.end);
  const std::uint64_t step = std::max<std::uint64_t>(block_bytes, page_size);
  block.bytes.end = stated.begin;
  do {
    block.bytes = {block.bytes.end, block.bytes.end + std::min(step, end - block.bytes.end)};
    blocks.push_back(block);
  } while (block.bytes.end < end);
  blocks.back().missing_after = stated.end - end;
}

void list_compressed_blocks(const InputFile& file, const DatHeader& header, Block block,
                            std::vector<Block>& blocks) {
  const ByteRange stated = block.bytes;
  const std::string count = file.read(stated.begin, 4);
  std::uint32_t left =
      count.size() < 4 ? 1 : load<std::uint32_t>(count.data(), header.kernel.is_big_endian);
  std::uint64_t offset = stated.begin + count.size();
  block.bytes = {offset, offset};
  blocks.push_back(block);
  for (std::uint64_t plain_size = 0; left != 0; --left) {
    const std::string bytes = file.read(offset, piece_head_bytes);
    const PieceHead head =
        bytes.size() < piece_head_bytes ? PieceHead{} : piece_head(bytes, header);
    const std::uint64_t end = offset + piece_head_bytes + head.packed_size;
    // The stated size leaves out the count.
    if (head.packed_size == 0 || end > file.size() || end - 4 > stated.end) {
      blocks.back().missing_after = stated.end - std::min(offset, stated.end - 1);
      return;
    }
    if (plain_size >= block_bytes) {
      block.bytes.begin = offset;
      blocks.push_back(block);
      plain_size = 0;
    }
    plain_size += head.plain_size;
    blocks.back().bytes.end = offset = end;
  }
}

}  // namespace

std::vector<Block> list_blocks(const InputFile& file, const DatHeader& header) {
  std::vector<Block> blocks;
  std::uint32_t stream = 0;
  std::uint64_t listed_bytes = 0;
  for (std::uint32_t number = 0; number < header.instances.size(); ++number) {
    const Instance& instance = header.instances[number];
    for (const CpuData& data : instance.cpus) {
      listed_bytes +=
          std::min(data.bytes.end, file.size()) - std::min(data.bytes.begin, file.size());
      if (listed_bytes / 2 > file.size()) {
        refuse({.file = file.name(), .cause = "the buffers that its header lists overlap"});
      }
      const Block whole{number, data.cpu, stream++, data.bytes};
      if (instance.is_compressed) {
        list_compressed_blocks(file, header, whole, blocks);
      } else {
        list_plain_blocks(file, instance.page_size, whole, blocks);
      }
    }
  }
  return blocks;
}

BlockContent read_block(const InputFile& file, const DatHeader& header, const Block& block) {
  const Instance& instance = header.instances[block.instance];
  std::string bytes = file.read(block.bytes.begin, block.bytes.size());
  if (!instance.is_compressed) {
    return {std::move(bytes)};
  }
  BlockContent content;
  for (std::string_view rest = bytes; rest.size() >= piece_head_bytes;) {
    const PieceHead head = piece_head(rest, header);
    const std::string_view packed = rest.substr(piece_head_bytes, head.packed_size);
    const std::optional<std::string> pages =
        decompress(header.compression, packed, head.plain_size);
    if (pages && pages->size() % instance.page_size == 0) {
      content.pages += *pages;
    } else {
      content.broken_bytes += packed.size();
    }
    rest.remove_prefix(piece_head_bytes + packed.size());
  }
  return content;
}

}  // namespace tracebraid::ftrace
