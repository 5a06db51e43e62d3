#include "formats/json/event_walker.hpp"

#include <algorithm>
#include <optional>

namespace tracebraid::json {
namespace {

/// Is read beyond a range, for the event that lies across its end.
constexpr std::size_t overhang_bytes = std::size_t{8} * 1024;
/// The parser stops at the start of a word that the text's end has cut, such as "-Infinity".
constexpr std::size_t longest_word = 9;

}  // namespace

EventWalker::EventWalker(const InputFile& file, ByteRange range)
    : file_(file),
      end_(range.end),
      position_(range.begin),
      text_begin_(range.begin),
      text_end_(range.begin) {
  text_ << padding;
}

/// Reads anew from the position, at least twice as far as before. False if there is no more.
bool EventWalker::load_more() {
  const std::size_t before = loaded();
  if (text_end_ >= file_.size() || before >= longest_event) {
    return false;
  }
  const std::uint64_t in_range = std::min(end_ - std::min(end_, position_), 2 * text_chunk_bytes);
  const std::size_t wanted = std::max(in_range + overhang_bytes, 2 * before);
  text_.clear();
  char* room = text_.room(wanted + padding.size());
  text_.commit(room + file_.read(position_, {reinterpret_cast<std::uint8_t*>(room), wanted}));
  text_begin_ = position_;
  text_end_ = position_ + text_.size();
  text_ << padding;
  return loaded() > before;
}

/// Returns whether they end the array, and then stops behind its bracket.
bool EventWalker::skip_separators() {
  std::optional<std::uint64_t> bracket;
  while (loaded() != 0 || load_more()) {
    const char c = *here();
    if (c == '{') {
      return false;
    }
    if (c == ']') {
      bracket = position_;
    } else if (c != ',' && c != '[' && !Parser::is_space(c)) {
      break;
    }
    ++position_;
  }
  if (bracket) {
    item_ = *bracket;
    text_begin_ = text_end_ = position_ = *bracket + 1;
  }
  return bracket.has_value();
}

/// Stays at its start.
EventWalker::Outcome EventWalker::read_object() {
  while (true) {
    Parser in(here());
    const bool is_whole = event_.read(in);
    const auto length = static_cast<std::size_t>(in.position() - here());
    if (is_whole) [[likely]] {
      object_end_ = position_ + length;
      return Outcome::whole;
    }
    if (length + longest_word < loaded()) {
      return Outcome::malformed;
    }
    if (!load_more()) {
      return loaded() >= longest_event ? Outcome::malformed : Outcome::cut;
    }
  }
}

bool EventWalker::find_event(std::uint64_t until) {
  while (position_ < until && (loaded() != 0 || load_more())) {
    const std::string_view text(here(), std::min(loaded(), until - position_));
    const std::size_t brace = text.find('{');
    position_ += std::min(brace, text.size());
    if (brace != std::string_view::npos) {
      if (read_object() == Outcome::whole && event_.phase() != 0) {
        return true;
      }
      ++position_;
    }
  }
  return false;
}

EventWalker::Step EventWalker::next() {
  if (skip_separators()) {
    return Step::closed;
  }
  item_ = position_;
  if (position_ >= end_ || loaded() == 0) {
    return Step::stopped;
  }
  const Outcome outcome = read_object();
  if (outcome == Outcome::whole) [[likely]] {
    position_ = object_end_;
    return Step::object;
  }
  ++position_;
  return find_event(file_.size()) || outcome == Outcome::malformed ? Step::damage : Step::cut;
}

}  // namespace tracebraid::json
