#pragma once

#include <algorithm>

#include "base/buffer.hpp"
#include "base/bytes.hpp"
#include "base/input_file.hpp"

namespace tracebraid {

/// For a walk through a file's records: few reads, and memory for the largest record alone.
class FileWindow {
public:
  explicit FileWindow(const InputFile& file) : file_(file) {}

  /// `size` bytes, or as many as the file has there. They hold until the next call.
  [[nodiscard]] Bytes at(std::uint64_t offset, std::size_t size) {
    if (offset < start_ || (offset + size > end() && end() < file_.size())) [[unlikely]] {
      move_to(offset, size);
    }
    const Bytes rest =
        Bytes(bytes_.data(), bytes_.size()).subspan(std::min(offset, end()) - start_);
    return rest.first(std::min(size, rest.size()));
  }

private:
  static constexpr std::size_t block_bytes = std::size_t{256} * 1024;

  [[nodiscard]] std::uint64_t end() const { return start_ + bytes_.size(); }

  void move_to(std::uint64_t offset, std::size_t size) {
    // Some to spare, so that a search that moves on byte by byte does not read at each step.
    const std::size_t wanted =
        std::min<std::uint64_t>(size + block_bytes, file_.size() - std::min(offset, file_.size()));
    start_ = offset;
    bytes_.clear();
    std::uint8_t* room = bytes_.room(wanted);
    bytes_.commit(room + file_.read(offset, {room, wanted}));
  }

  const InputFile& file_;
  std::uint64_t start_ = 0;
  Buffer<std::uint8_t> bytes_;
};

}  // namespace tracebraid
