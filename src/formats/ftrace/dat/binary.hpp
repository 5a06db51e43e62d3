#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/bytes.hpp"
#include "base/input_file.hpp"

namespace tracebraid::ftrace {

template <std::unsigned_integral T>
[[nodiscard]] T load(const void* at, bool is_big_endian) {
  return is_big_endian ? load_big<T>(at) : load_little<T>(at);
}

/// In bytes. The largest part of a header is the kernel's symbols, some tens of MB.
inline constexpr std::uint64_t largest_part = std::uint64_t{256} << 20U;

/// A header is cut or makes no sense.
struct BadHeader {
  std::string cause;
};

/// Reads the fields of a header one after the other. Throws BadHeader.
class FieldReader {
public:
  FieldReader(InputFile file, std::uint64_t offset, bool is_big_endian)
      : file_(std::move(file)), offset_(offset), is_big_endian_(is_big_endian) {}

  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  [[nodiscard]] std::uint64_t left() const {
    return file_.size() - std::min(offset_, file_.size());
  }

  template <std::unsigned_integral T>
  T number() {
    return load<T>(bytes(sizeof(T)).data(), is_big_endian_);
  }
  /// They hold until the next call.
  std::string_view bytes(std::uint64_t count);
  /// Bytes after their count.
  template <std::unsigned_integral T>
  std::string_view counted_bytes() {
    return bytes(number<T>());
  }
  /// Up to a NUL.
  std::string text();
  /// A reader of the next `count` bytes alone.
  FieldReader part(std::uint64_t count) { return in_memory(std::string(bytes(count))); }
  [[nodiscard]] FieldReader in_memory(std::string content) const {
    return {InputFile::in_memory({}, std::move(content)), 0, is_big_endian_};
  }

private:
  InputFile file_;
  std::uint64_t offset_;
  bool is_big_endian_;
  std::string block_;
  std::uint64_t block_offset_ = 0;
};

enum class Compression : std::uint8_t { none, zlib, zstd };

/// Nothing unless `packed` holds just `size` bytes.
[[nodiscard]] std::optional<std::string> decompress(Compression compression,
                                                    std::string_view packed, std::uint64_t size);

}  // namespace tracebraid::ftrace
