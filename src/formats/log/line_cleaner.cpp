#include "formats/log/line_cleaner.hpp"

#include <algorithm>

#include "base/escape.hpp"

namespace tracebraid::log {
namespace {

/// Text in an old 8-bit encoding has fewer than one byte in so many that is no UTF-8.
constexpr std::size_t noise_share = 8;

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
  cleaned_.clear();
  while (true) {
    const std::size_t plain = plain_length(text);
    cleaned_.append(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) {
      break;
    }
    std::size_t length = sequence_length(text);
    if (length == 0) {
      const char first = text[0];
      const bool is_control =
          first >= '\0' && first < ' ' && first != '\t' && first != '\n' && first != '\r';
      length = utf8_length(text);
      strange += length == 0 || (is_control && first != '\b' && first != '\a') ? 1 : 0;
      length = std::max<std::size_t>(length, 1);
      cleaned_.append(text.substr(0, is_control ? 0 : length));
    }
    text.remove_prefix(length);
  }
  was_noise_ = strange * noise_share > cleaned_.size();
  return cleaned_;
}

}  // namespace tracebraid::log
