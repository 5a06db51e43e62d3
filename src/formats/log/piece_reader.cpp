#include "formats/log/piece_reader.hpp"

#include <utility>

#include "base/text.hpp"

namespace tracebraid::log {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Where a line end was lost, the next entry is inside a message. It is told from a mere quotation
/// by a time that is later, by at most this many nanoseconds.
constexpr std::int64_t longest_pause_in_line = 60 * nanoseconds_per_second;

/// Zephyr's "--- 5 messages dropped ---", and Linux's "** 5 printk messages dropped **".
bool tells_of_drops(std::string_view line, std::uint64_t& count) {
  const std::size_t start = std::min(line.find("--- "), line.find("** "));
  TextCursor text(line.substr(std::min(start, line.size())));
  text.take_until(' ');
  return text.take(' ') && text.take_digits(count) != 0 &&
         (text.take(" messages dropped") || text.take(" printk messages dropped"));
}

/// logcat's and journalctl's headings, and a shell's bare prompt.
bool is_decoration(std::string_view line) {
  return line.empty() || line.starts_with("--------- ") ||
         (line.starts_with("-- ") && line.ends_with(" --")) ||
         (line.ends_with(":~$") && line.find(' ') == nowhere);
}

void reset(Entry& entry) {
  entry.level = {};
  entry.tag = {};
  entry.message = {};
  entry.pid.reset();
  entry.tid.reset();
  entry.values.clear();
}

}  // namespace

PieceReader::PieceReader(const InputFile& file, ByteRange range, const Grammar& grammar)
    : grammar_(grammar), lines_(file, range), parser_(grammar.make_parser()) {}

Piece* PieceReader::next() {
  while (!rest_.empty() || next_line()) {
    piece_.position = line_.offset + (line_size_ - rest_.size());
    if (grammar_.layout == Grammar::Layout::rows ? read_row() : read_text()) {
      return &piece_;
    }
  }
  return nullptr;
}

[[gnu::always_inline]] inline bool PieceReader::next_line() {
  if (!lines_.next(line_)) {
    return false;
  }
  std::string_view text(line_.text.data(), line_.text.size());
  if (grammar_.layout != Grammar::Layout::rows) {
    // One look shows that most lines need no cleaning, and have no room for a second entry.
    const std::size_t place = grammar_.anchor_place;
    const bool is_anchored = text.size() > place && text[place] == grammar_.anchor &&
                             static_cast<signed char>(text[0]) > ' ';
    const std::size_t skipped = is_anchored ? place + 1 : 0;
    is_simple_ = skipped + plain_length(text.substr(skipped), grammar_.anchor) == text.size();
    text = is_simple_ ? text : cleaner_.clean(text);
    while (text.ends_with(' ')) {
      text.remove_suffix(1);
    }
  }
  rest_ = text;
  line_size_ = text.size();
  piece_.is_clipped = line_.flaw == Line::Flaw::too_long;
  return true;
}

[[gnu::always_inline]] inline Parsed PieceReader::parse(std::string_view text) {
  reset(piece_.entry);
  const Parsed parsed = parser_(text, piece_.entry);
  piece_.is_sure = parsed == Parsed::surely;
  return parsed;
}

bool PieceReader::read_row() {
  std::string_view row = std::exchange(rest_, {});
  if (grammar_.is_unfinished && grammar_.is_unfinished(row)) {
    // A line with an odd number of quotes closes the cell, or else closes it and opens another.
    joined_ = row;
    for (bool is_open = true; is_open && joined_.size() < longest_line && lines_.next(line_);) {
      joined_.append("\n").append(line_.text);
      is_open = std::ranges::count(line_.text, '"') % 2 == 0;
    }
    row = joined_;
  }
  piece_.text = row;
  const Parsed parsed = parse(row);
  if (parsed >= Parsed::loosely) {
    piece_.kind = Piece::Kind::entry;
    return true;
  }
  piece_.kind = line_.flaw == Line::Flaw::unended ? Piece::Kind::cut_row : Piece::Kind::bad_row;
  piece_.entry.message = parsed == Parsed::bad_time ? piece_.entry.message : "";
  return row.find_first_not_of(" \t,;|\"") != nowhere && !row.starts_with("# ");
}

/// Where in `text`, from `from` on, an entry begins.
std::size_t PieceReader::find_entry(std::string_view text, std::size_t from,
                                    const TextTime* after) {
  for (std::size_t anchor = text.find(grammar_.anchor, from + grammar_.anchor_place);
       anchor != nowhere; anchor = text.find(grammar_.anchor, anchor + 1)) {
    // Only its start is tried, so that a line full of anchors takes no more than its length.
    constexpr std::size_t longest_start = 128;
    const std::size_t start = anchor - grammar_.anchor_place;
    const bool is_in_word = grammar_.anchor_place != 0 && start != 0 && text[start - 1] >= 'A' &&
                            text[start - 1] <= 'Z';
    const Parsed parsed =
        is_in_word ? Parsed::no : parser_(text.substr(start, longest_start), trial_);
    if (after == nullptr
            ? parsed >= Parsed::loosely
            : parsed == Parsed::surely && trial_.stamp.form == after->form &&
                  trial_.stamp.nanoseconds >= after->nanoseconds &&
                  trial_.stamp.nanoseconds - after->nanoseconds <= longest_pause_in_line) {
      return start;
    }
  }
  return nowhere;
}

[[gnu::always_inline]] inline bool PieceReader::read_text() {
  // A carriage return starts a line anew, as in a terminal.
  const std::string_view text =
      is_simple_ || !cleaner_.had_return() ? rest_ : rest_.substr(0, rest_.find('\r'));
  const bool may_hold_more = grammar_.layout == Grammar::Layout::serial && !is_simple_;
  const Parsed parsed = parse(text);
  Entry& entry = piece_.entry;
  std::size_t size = nowhere;
  if (may_hold_more && parsed != Parsed::loosely) {
    size = parsed == Parsed::surely
               ? find_entry(text, text.size() - entry.message.size(), &entry.stamp)
               : find_entry(text, 1, nullptr);
  }
  piece_.text = text.substr(0, size);
  piece_.is_sure = piece_.is_sure && rest_.size() == line_size_;
  rest_.remove_prefix(size != nowhere ? size : std::min(text.size() + 1, rest_.size()));
  if (parsed >= Parsed::loosely) {
    entry.message.remove_suffix(text.size() - piece_.text.size());
    piece_.kind = Piece::Kind::entry;
    piece_.tells_of_boot = is_banner(entry.message);
    return true;
  }
  if (parsed == Parsed::bad_time) {
    piece_.kind = Piece::Kind::bad_row;
    return true;
  }
  // What comes before an entry in its line is a prompt, a terminal's own time, or noise.
  return classify(piece_.text) && (size == nowhere || piece_.kind != Piece::Kind::text);
}

/// False for what is to be passed over.
bool PieceReader::classify(std::string_view text) {
  const bool has_banner = std::ranges::any_of(grammar_.banners, [&](std::string_view banner) {
    return grammar_.layout == Grammar::Layout::serial ? text.find(banner) != nowhere
                                                      : text.starts_with(banner);
  });
  piece_.kind = has_banner                            ? Piece::Kind::banner
                : tells_of_drops(text, piece_.count)  ? Piece::Kind::dropped
                : !is_simple_ && cleaner_.was_noise() ? Piece::Kind::noise
                                                      : Piece::Kind::text;
  return piece_.kind != Piece::Kind::text || !is_decoration(trim(text));
}

[[gnu::always_inline]] inline bool PieceReader::is_banner(std::string_view text) const {
  return std::ranges::any_of(grammar_.banners, [&](std::string_view banner) {
    return text.starts_with(banner[0]) && text.starts_with(banner);
  });
}

}  // namespace tracebraid::log
