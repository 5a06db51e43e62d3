#include "reader/text_lines.hpp"

#include <algorithm>
#include <cassert>
#include <cstring>

#include "base/text.hpp"

namespace tracebraid {
namespace {

/// Holds several usual lines.
constexpr std::size_t peek_bytes = 4096;

char line_end_in(std::string_view text) {
  const bool has_only_returns =
      text.find('\n') == std::string_view::npos && text.find('\r') != std::string_view::npos;
  return has_only_returns ? '\r' : '\n';
}

/// The tail counts too, since a progress bar can fill the head with CRs.
char line_end_of(const InputFile& file) {
  const std::uint64_t tail = file.size() - std::min<std::uint64_t>(file.size(), peek_bytes);
  return line_end_in(file.head()) == '\n' ? '\n' : line_end_in(file.read(tail, peek_bytes));
}

/// The first offset after `from` where an entry starts, or else the end of `whole`.
std::uint64_t next_entry(const InputFile& file, std::uint64_t from, ByteRange whole,
                         const std::function<bool(std::string_view)>& starts_entry) {
  LineReader lines(file, {from, whole.end}, peek_bytes);
  Line line;
  lines.next(line);  // The rest of the line in which `from` lies.
  while (lines.next(line)) {
    if (!starts_entry || starts_entry(line.text) || line.offset - from > longest_line) {
      return line.offset;
    }
  }
  return whole.end;
}

}  // namespace

LineReader::LineReader(const InputFile& file, ByteRange range, std::size_t block_bytes)
    : file_(file),
      offset_(range.begin),
      end_(range.end),
      block_bytes_(block_bytes),
      line_end_(line_end_of(file)) {
  assert(range.begin <= range.end && block_bytes > 0 && block_bytes <= longest_line);
  if (offset_ == 0 && read_more()) {
    offset_ = unread_.size() - without_bom(unread_).size();
    unread_.remove_prefix(offset_);
  }
}

/// Keeps what is unread, and at least doubles it. False if nothing could be added.
bool LineReader::read_more() {
  const std::size_t kept = unread_.size();
  const std::size_t wanted = std::min<std::uint64_t>(
      {std::max(block_bytes_, kept), longest_line - kept, end_ - offset_ - kept});
  if (wanted == 0) {
    return false;
  }
  if (kept != 0) {
    std::memmove(block_.data(), unread_.data(), kept);
  }
  block_.truncate(kept);
  char* room = block_.room(wanted);
  block_.commit(room + file_.read(offset_ + kept, {reinterpret_cast<std::uint8_t*>(room), wanted}));
  unread_ = view(block_);
  return unread_.size() > kept;
}

bool LineReader::next_across_blocks(Line& line) {
  while (read_more()) {
    if (const std::size_t end = unread_.find(line_end_); end != std::string_view::npos) {
      take(line, end, end + 1);
      return true;
    }
  }
  if (unread_.empty()) {
    return false;
  }
  take(line, unread_.size(), unread_.size());
  line.flaw = line.size < longest_line ? Line::Flaw::unended : Line::Flaw::too_long;
  if (line.flaw == Line::Flaw::too_long) {
    skip_rest_of(line);
  }
  return true;
}

/// Leaves the block alone, since `line` lies in it.
void LineReader::skip_rest_of(Line& line) {
  for (bool has_ended = false; !has_ended;) {
    const std::string rest = file_.read(offset_, std::min(text_chunk_bytes, end_ - offset_));
    const std::size_t end = rest.find(line_end_);
    has_ended = rest.empty() || end != std::string::npos;
    offset_ += end == std::string::npos ? rest.size() : end + 1;
  }
  line.size = offset_ - line.offset;
}

std::vector<ByteRange> split_at_lines(const InputFile& file, ByteRange whole,
                                      const std::function<bool(std::string_view)>& starts_entry,
                                      std::uint64_t chunk_bytes) {
  assert(chunk_bytes > 0);
  std::vector<ByteRange> ranges;
  for (std::uint64_t begin = whole.begin; begin < whole.end; begin = ranges.back().end) {
    ranges.push_back({begin, whole.end - begin <= chunk_bytes
                                 ? whole.end
                                 : next_entry(file, begin + chunk_bytes, whole, starts_entry)});
  }
  return ranges;
}

bool looks_like_text(std::string_view head) {
  return std::ranges::all_of(
      head, [](unsigned char c) { return c >= ' ' || (c >= '\t' && c <= '\r') || c == '\x1b'; });
}

std::vector<std::string_view> lines_of(std::string_view head) {
  std::vector<std::string_view> lines;
  const char line_end = line_end_in(head);
  for (head = without_bom(head); !head.empty();) {
    const std::size_t end = std::min(head.find(line_end), head.size());
    std::string_view line = head.substr(0, end);
    line.remove_prefix(std::min(line.find_first_not_of('\r'), line.size()));
    lines.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
    head.remove_prefix(std::min(end + 1, head.size()));
  }
  return lines;
}

}  // namespace tracebraid
