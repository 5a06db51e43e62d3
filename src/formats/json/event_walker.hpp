#pragma once

#include <cstdint>

#include "base/buffer.hpp"
#include "formats/json/trace_event.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::json {

/// In bytes. An event is held in memory; a heap dump or a screenshot takes a few million.
inline constexpr std::size_t longest_event = std::size_t{128} << 20U;

/// Walks the items of the array of events that begin in a range of the file. Commas may be missing
/// or in excess, and one array may follow another.
class EventWalker {
public:
  enum class Step : std::uint8_t {
    object,   ///< It is in `event()`.
    damage,   ///< Bytes up to the next event, or to the end of the file.
    cut,      ///< The file ends inside an item.
    closed,   ///< The closing bracket.
    stopped,  ///< The end of the range, or of the file.
  };

  EventWalker(const InputFile& file, ByteRange range);

  Step next();
  /// Moves to the first thing in the range that reads as an event. It may be part of another.
  bool find_event() { return find_event(end_); }

  [[nodiscard]] const TraceEvent& event() const { return event_; }
  /// The bytes of the last step.
  [[nodiscard]] ByteRange item() const { return {item_, position_}; }
  [[nodiscard]] std::uint64_t position() const { return position_; }

private:
  enum class Outcome : std::uint8_t { whole, malformed, cut };

  [[nodiscard]] const char* here() const { return text_.data() + (position_ - text_begin_); }
  [[nodiscard]] std::size_t loaded() const { return text_end_ - position_; }
  bool load_more();
  bool skip_separators();
  Outcome read_object();
  bool find_event(std::uint64_t until);

  const InputFile& file_;
  std::uint64_t end_;
  std::uint64_t position_;
  std::uint64_t item_ = 0;
  std::uint64_t object_end_ = 0;
  TextBuffer text_;  // With the parser's padding.
  std::uint64_t text_begin_;
  std::uint64_t text_end_;
  TraceEvent event_;
};

}  // namespace tracebraid::json
