#include "formats/ftrace/dat/binary.hpp"

#include <fmt/core.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>

namespace tracebraid::ftrace {

std::string_view FieldReader::bytes(std::uint64_t count) {
  constexpr std::uint64_t read_ahead = std::uint64_t{16} * 1024;
  if (count > largest_part) {
    throw BadHeader{fmt::format("a part has {} bytes, and the limit is {}", count, largest_part)};
  }
  if (count <= left() && (block_.empty() || offset_ + count > block_offset_ + block_.size())) {
    block_ = file_.read(offset_, std::max(count, read_ahead));
    block_offset_ = offset_;
  }
  if (count > left() || offset_ + count > block_offset_ + block_.size()) {
    throw BadHeader{"it ends early"};
  }
  offset_ += count;
  return std::string_view(block_).substr(offset_ - count - block_offset_, count);
}

std::string FieldReader::text() {
  std::string text;
  for (char c = bytes(1)[0]; c != '\0'; c = bytes(1)[0]) {
    text += c;
  }
  return text;
}

std::optional<std::string> decompress(Compression compression, std::string_view packed,
                                      std::uint64_t size) {
  if (size > largest_part) {
    return std::nullopt;
  }
  std::string plain(size, '\0');
  bool is_whole = false;
  if (compression == Compression::zstd) {
    is_whole = ZSTD_decompress(plain.data(), size, packed.data(), packed.size()) == size;
  } else if (compression == Compression::zlib) {
    uLongf length = size;
    is_whole = uncompress(reinterpret_cast<Bytef*>(plain.data()), &length, as_bytes(packed).data(),
                          packed.size()) == Z_OK &&
               length == size;
  }
  return is_whole ? std::optional(std::move(plain)) : std::nullopt;
}

}  // namespace tracebraid::ftrace
