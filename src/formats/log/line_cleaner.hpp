#pragma once

#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace tracebraid::log {

/// The length of the start of `text` that is printable ASCII.
[[nodiscard]] inline std::size_t plain_length(std::string_view text) {
  constexpr std::uint64_t each_byte = 0x0101010101010101;
  std::size_t length = 0;
  for (; length + 8 <= text.size(); length += 8) {
    // A byte below a space borrows, and so gets its high bit too.
    const auto word = load_little<std::uint64_t>(&text[length]);
    if (const std::uint64_t others = (word | (word - ' ' * each_byte)) & 0x80 * each_byte) {
      return length + static_cast<std::size_t>(std::countr_zero(others)) / 8;
    }
  }
  while (length < text.size() && static_cast<signed char>(text[length]) >= ' ') {
    ++length;
  }
  return length;
}

/// Takes a terminal's escape sequences and control characters out of text.
class LineCleaner {
public:
  /// Tabs, line ends and carriage returns stay. The result holds until the next call.
  std::string_view clean(std::string_view text);

  /// Whether the latest text had so many bytes that no text has that it is likely line noise.
  [[nodiscard]] bool was_noise() const { return was_noise_; }

private:
  std::string cleaned_;
  bool was_noise_ = false;
};

}  // namespace tracebraid::log
