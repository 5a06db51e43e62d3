#include "formats/log/line_cleaner.hpp"

#include <algorithm>

#include "base/escape.hpp"

namespace tracebraid::log {
namespace {

/// Text in an old 8-bit encoding has fewer than one byte in so many that is no UTF-8.
constexpr std::size_t noise_share = 8;
/// A log that was copied from a web page has these for its spaces.
constexpr std::string_view no_break_space = "\xC2\xA0";

/// Of the control sequence (ECMA-48, 5.4) that `text` starts with, or 0. One that is cut short does
/// not count, or it would take the first letter of what follows.
std::size_t sequence_length(std::string_view text) {
  if (!text.starts_with("\x1B[")) {
    return 0;
  }
  std::size_t length = 2;
  while (length < text.size() && text[length] >= '0' && text[length] <= '?') {
    ++length;
  }
  const bool has_end = length < text.size() && text[length] >= '@' && text[length] != '[';
  return has_end ? length + 1 : length == 2 ? 0 : length;
}

}  // namespace

std::string_view LineCleaner::clean(std::string_view text) {
  std::size_t strange = 0;
  if (cleaned_.size() < text.size()) {
    cleaned_.resize(text.size());
  }
  had_return_ = false;
  char* out = cleaned_.data();
  while (!text.empty()) {
    if (text.starts_with(no_break_space)) [[unlikely]] {
      *out++ = ' ';
      text.remove_prefix(no_break_space.size());
      continue;
    }
    const char first = text[0];
    std::size_t length = first == '\x1B' ? sequence_length(text) : plain_length(text);
    bool is_kept = first != '\x1B';
    if (length == 0) [[unlikely]] {
      is_kept = static_cast<unsigned char>(first) >= ' ' || first == '\t' || first == '\n' ||
                first == '\r';
      had_return_ |= first == '\r';
      length = utf8_length(text);
      strange += length == 0 || (!is_kept && first != '\b' && first != '\a') ? 1 : 0;
      length = std::max<std::size_t>(length, 1);
    }
    out = is_kept ? std::copy_n(text.data(), length, out) : out;
    text.remove_prefix(length);
  }
  const auto size = static_cast<std::size_t>(out - cleaned_.data());
  was_noise_ = strange * noise_share > size;
  return {cleaned_.data(), size};
}

}  // namespace tracebraid::log
