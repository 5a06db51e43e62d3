#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "base/escape.hpp"

namespace tracebraid::coresight {

/// Joins what software writes to the channels of an ITM or STM into lines, where that is text.
/// `Emit` is called with a channel and a line.
class TextLines {
public:
  /// Takes a write of `size` bytes, the first of them lowest in `value`.
  template <typename Emit>
  void write(std::uint32_t channel, std::uint64_t value, unsigned size, const Emit& emit) {
    // Wide writes of text are padded with zeros, but a small number is not text.
    const bool is_open = !lines_.empty() && lines_.contains(channel);
    while (is_open && size > 1 && value >> (8 * (size - 1)) == 0) {
      --size;
    }
    for (unsigned index = 0; index < size; ++index) {
      if (!is_text(static_cast<std::uint8_t>(value >> (8 * index)))) {
        end(channel, emit);
        return;
      }
    }
    if (lines_.size() >= most_channels && !is_open) {
      end_all(emit);
    }
    for (unsigned index = 0; index < size; ++index) {
      add(channel, static_cast<char>(value >> (8 * index)), size, emit);
    }
  }

  /// The channel's line is over, though it has no line feed.
  template <typename Emit>
  void end(std::uint32_t channel, const Emit& emit) {
    if (const auto entry = lines_.find(channel); entry != lines_.end()) {
      // One write that happens to be printable is more likely a number.
      if (entry->second.text.size() > entry->second.first_size) {
        emit_valid(channel, entry->second.text, emit);
      }
      lines_.erase(entry);
    }
  }

  template <typename Emit>
  void end_all(const Emit& emit) {
    while (!lines_.empty()) {
      end(lines_.begin()->first, emit);
    }
  }

  bool operator==(const TextLines&) const = default;

private:
  static constexpr std::size_t longest_line = 1024;
  static constexpr std::size_t most_channels = 1024;

  struct Line {
    unsigned first_size = 0;  ///< Of the write that began it.
    std::string text;

    bool operator==(const Line&) const = default;
  };

  static bool is_text(std::uint8_t byte) {
    constexpr std::uint8_t escape = 0x1B;  // Logs are often coloured.
    return (byte >= ' ' && byte != 0x7F && byte < 0xF5) || byte == '\t' || byte == '\n' ||
           byte == '\r' || byte == escape;
  }

  template <typename Emit>
  static void emit_valid(std::uint32_t channel, std::string_view text, const Emit& emit) {
    if (text.ends_with('\r')) {
      text.remove_suffix(1);
    }
    if (!text.empty() && valid_utf8(text) == text) {
      emit(channel, text);
    }
  }

  template <typename Emit>
  void add(std::uint32_t channel, char character, unsigned size, const Emit& emit) {
    const bool continues_character = (static_cast<unsigned>(character) & 0xC0U) == 0x80;
    Line& line = lines_.try_emplace(channel, Line{size}).first->second;
    if (character == '\n') {
      emit_valid(channel, line.text, emit);
      lines_.erase(channel);
      return;
    }
    if (line.text.size() >= longest_line + (continues_character ? 3 : 0)) {
      emit_valid(channel, line.text, emit);
      line = {};
    }
    line.text += character;
  }

  std::map<std::uint32_t, Line> lines_;
};

}  // namespace tracebraid::coresight
