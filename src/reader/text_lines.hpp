#pragma once

#include <cstdint>
#include <functional>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "base/input_file.hpp"

// A text file as chunks of whole lines. A reader cuts the file with `split_at_lines`, and scans the
// ranges side by side (`Workers::for_each`), each with a LineReader and with Spans for its times.
// Lines may be out of order, so each range then decodes as one batch (WholeChunkDecoder).

namespace tracebraid {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

/// So much text gives about as many rows as one batch should hold.
inline constexpr std::uint64_t text_chunk_bytes = std::uint64_t{256} * 1024;
/// In bytes. Kernels and loggers end their lines far sooner.
inline constexpr std::size_t longest_line = std::size_t{1} << 20U;

struct Line {
  enum class Flaw : std::uint8_t {
    none,
    unended,   ///< The file stops in it: it was cut, or only saved without a last line end.
    too_long,  ///< `text` is its first `longest_line` bytes.
  };

  std::string_view text;  ///< Without a byte order mark, line end, or carriage returns at its ends.
  std::uint64_t offset = 0;  ///< In the file.
  std::uint64_t size = 0;    ///< In the file, with its line end.
  Flaw flaw = Flaw::none;
};

/// Reads the lines of a range in bounded memory. They end in LF, or in CR where a file has only
/// that.
class LineReader {
public:
  /// `block_bytes` are read at a time, or more for a longer line.
  LineReader(const InputFile& file, ByteRange range,
             std::size_t block_bytes = 2 * text_chunk_bytes);

  /// False after the last. The line's text holds until the next call.
  [[gnu::always_inline]] bool next(Line& line) {
    const std::size_t end = unread_.find(line_end_);
    if (end == std::string_view::npos) [[unlikely]] {
      return next_across_blocks(line);
    }
    take(line, end, end + 1);
    return true;
  }

private:
  void take(Line& line, std::size_t length, std::size_t size) {
    line = {unread_.substr(0, length), offset_, size};
    while (line.text.ends_with('\r')) {
      line.text.remove_suffix(1);
    }
    // Some serial consoles end a line with "\n\r".
    while (line.text.starts_with('\r')) {
      line.text.remove_prefix(1);
    }
    unread_.remove_prefix(size);
    offset_ += size;
  }
  bool next_across_blocks(Line& line);
  bool read_more();
  void skip_rest_of(Line& line);

  const InputFile& file_;
  std::uint64_t offset_;  // Of `unread_` in the file.
  std::uint64_t end_;
  std::size_t block_bytes_;
  char line_end_;
  TextBuffer block_;
  std::string_view unread_;
};

/// Ranges of about `chunk_bytes` that cover `whole`, which begins at a line. Each further range
/// begins at a line for which `starts_entry` holds, if that is given, so that continuation lines
/// stay with their entry. An entry of more than `longest_line` bytes may be parted all the same.
[[nodiscard]] std::vector<ByteRange> split_at_lines(
    const InputFile& file, ByteRange whole,
    const std::function<bool(std::string_view)>& starts_entry = {},
    std::uint64_t chunk_bytes = text_chunk_bytes);

/// Whether `head` has no control characters but those of logs: tabs, line ends and colour codes.
[[nodiscard]] bool looks_like_text(std::string_view head);

/// The lines of a file's head, as a LineReader gives them. The last may be cut.
[[nodiscard]] std::vector<std::string_view> lines_of(std::string_view head);

}  // namespace tracebraid
