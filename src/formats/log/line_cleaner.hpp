#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>

#include "base/bytes.hpp"

namespace tracebraid::log {

/// The length of the start of `text` that is printable ASCII other than `stop`.
[[nodiscard, gnu::always_inline]] inline std::size_t plain_length(std::string_view text,
                                                                  char stop = '\0') {
  using Sixteen [[gnu::vector_size(16)]] = signed char;
  if (text.size() < sizeof(Sixteen)) {
    const auto is_plain = [&](char c) { return static_cast<signed char>(c) >= ' ' && c != stop; };
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_plain) - text.begin());
  }
  // The last step overlaps the one before it.
  const std::size_t last = text.size() - sizeof(Sixteen);
  for (std::size_t at = 0;; at = std::min(at + sizeof(Sixteen), last)) {
    Sixteen bytes;
    std::memcpy(&bytes, &text[at], sizeof bytes);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(
        (bytes < ' ') | (bytes == static_cast<signed char>(stop)));
    if ((low | high) != 0) {
      return at + (low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high)) / 8;
    }
    if (at == last) {
      return text.size();
    }
  }
}

/// Takes a terminal's escape sequences and control characters out of text.
class LineCleaner {
public:
  /// Tabs, line ends and carriage returns stay. The result holds until the next call.
  std::string_view clean(std::string_view text);

  /// Whether the latest text had so many bytes that no text has that it is likely line noise.
  [[nodiscard]] bool was_noise() const { return was_noise_; }
  [[nodiscard]] bool had_return() const { return had_return_; }

private:
  std::string cleaned_;  // Its size only grows.
  bool was_noise_ = false;
  bool had_return_ = false;
};

}  // namespace tracebraid::log
