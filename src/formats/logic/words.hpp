#pragma once

#include <string_view>

#include "base/buffer.hpp"
#include "base/input_file.hpp"

namespace tracebraid::logic {

/// Reads what lies between the white space of a file, in bounded memory.
class Words {
public:
  Words(const InputFile& file, std::uint64_t offset) : file_(file), block_offset_(offset) {}

  /// Empty after the last. It holds until the next call.
  [[gnu::always_inline]] std::string_view next() {
    const char* start = at_;
    while (start == end_ || is_space(*start)) {
      if (start != end_) [[likely]] {
        ++start;
      } else if (refill()) {
        start = at_;
      } else {
        return {};
      }
    }
    const char* stop = start + 1;
    while (!is_space(*stop)) {  // A block ends with a space.
      ++stop;
    }
    at_ = stop + 1;
    word_ = start;
    return {start, static_cast<std::size_t>(stop - start)};
  }

  /// Of the latest word in the file.
  [[nodiscard]] std::uint64_t offset() const { return word_offset(word_); }
  /// Nothing follows the latest word, not even a line end.
  [[nodiscard]] bool is_at_bare_end() const { return word_offset(at_) > file_.size(); }

private:
  static bool is_space(char c) { return static_cast<unsigned char>(c) <= ' '; }

  [[nodiscard]] std::uint64_t word_offset(const char* at) const {
    return block_offset_ + static_cast<std::uint64_t>(at - block_.data());
  }
  bool refill();

  const InputFile& file_;
  TextBuffer block_;
  std::uint64_t block_offset_;
  std::size_t block_size_ = 0;  // In the file.
  const char* word_ = nullptr;
  const char* at_ = nullptr;
  const char* end_ = nullptr;
};

}  // namespace tracebraid::logic
