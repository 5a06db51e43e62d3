#pragma once

#include "formats/log/grammar.hpp"
#include "formats/log/line_cleaner.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::log {

/// A line of a log, or the part of one that is an entry of its own.
struct Piece {
  enum class Kind : std::uint8_t {
    entry,
    text,     ///< It has no time.
    banner,   ///< The same, and it tells of a boot.
    dropped,  ///< The logger says that it lost `count` messages.
    noise,
    bad_row,  ///< It should have been an entry. If its time is at fault, that is `entry.message`.
    cut_row,  ///< The same, where the file ends in it.
  };

  Kind kind = Kind::text;
  std::string_view text;
  /// Its line's offset in the file, and a little more for later pieces, so it tells them apart.
  std::uint64_t position = 0;
  std::uint64_t count = 0;
  Entry entry;
  bool is_sure = false;  ///< An entry that begins its line, and that no other log would have.
  bool tells_of_boot = false;
  bool is_clipped = false;  ///< Its line is longer than `longest_line`.

  [[nodiscard]] bool is_bad_row() const { return kind == Kind::bad_row || kind == Kind::cut_row; }
};

/// Goes through a range of a log, and passes over what is blank or only a rule between parts.
class PieceReader {
public:
  PieceReader(const InputFile& file, ByteRange range, const Grammar& grammar);

  /// Null after the last. It holds until the next call.
  Piece* next();

private:
  bool next_line();
  bool read_row();
  bool read_text();
  Parsed parse(std::string_view text);
  std::size_t find_entry(std::string_view text, std::size_t from, const TextTime* after);
  bool classify(std::string_view text);
  [[nodiscard]] bool is_banner(std::string_view text) const;

  const Grammar& grammar_;
  LineReader lines_;
  LineParser parser_;
  LineCleaner cleaner_;
  Line line_;
  std::string joined_;     // A row of several lines.
  std::string_view rest_;  // Of the line.
  std::size_t line_size_ = 0;
  bool is_simple_ = true;  // The line is printable ASCII, with no anchor but in its place.
  Piece piece_;
  Entry trial_;
};

}  // namespace tracebraid::log
