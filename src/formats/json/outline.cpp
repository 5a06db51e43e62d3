#include "formats/json/outline.hpp"

#include "base/text.hpp"
#include "formats/json/parser.hpp"

namespace tracebraid::json {
namespace {

/// No tracer writes more members, nor longer keys; other JSON files do.
constexpr std::size_t most_top_members = 1024;
constexpr std::size_t longest_top_key = 1024;

/// Finds the members of the outermost object, in bounded memory and without checking their values.
class MemberFinder {
public:
  enum class Stop : std::uint8_t { events, closed, broken };

  MemberFinder(const InputFile& file, std::uint64_t offset) : file_(file), offset_(offset) {}

  [[nodiscard]] std::uint64_t offset() const { return offset_; }

  /// The next character that is not white space, or `no_character`.
  int peek() {
    while (current() != no_character && Parser::is_space(static_cast<char>(current()))) {
      ++offset_;
    }
    return current();
  }

  bool take(char wanted) {
    const bool is_there = peek() == wanted;
    offset_ += is_there ? 1 : 0;
    return is_there;
  }

  Stop find(std::vector<TopMember>& members) {
    for (take(','); peek() == '"' && members.size() < most_top_members; take(',')) {
      const std::uint64_t start = offset_ + 1;
      if (!skip_string()) {
        return Stop::broken;
      }
      const std::string key = file_.read(start, std::min(offset_ - 1 - start, longest_top_key));
      if (!take(':')) {
        return Stop::broken;
      }
      if (key == "traceEvents" && take('[')) {
        return Stop::events;
      }
      peek();
      const std::uint64_t begin = offset_;
      if (!skip_value()) {
        return Stop::broken;
      }
      members.push_back({key, {begin, offset_}});
    }
    return take('}') ? Stop::closed : Stop::broken;
  }

  static constexpr int no_character = -1;

private:
  int current() {
    if (offset_ - block_begin_ >= block_.size()) [[unlikely]] {
      block_ = file_.read(offset_, text_chunk_bytes / 4);
      block_begin_ = offset_;
    }
    return block_.empty() ? no_character
                          : static_cast<std::uint8_t>(block_[offset_ - block_begin_]);
  }

  bool skip_string() {
    for (++offset_; current() != '"'; offset_ += current() == '\\' ? 2 : 1) {
      if (current() == no_character) {
        return false;
      }
    }
    ++offset_;
    return true;
  }

  bool skip_value() {
    std::uint64_t depth = 0;
    for (int c = current(); c != no_character; c = current()) {
      if (depth == 0 && (c == ',' || c == '}' || c == ']')) {
        return true;
      }
      if (c != '"') {
        depth += c == '{' || c == '[' ? 1 : c == '}' || c == ']' ? -1 : 0;
        ++offset_;
      } else if (!skip_string()) {
        return false;
      }
    }
    return false;
  }

  const InputFile& file_;
  std::uint64_t offset_;
  std::string block_;
  std::uint64_t block_begin_ = 0;
};

/// Whether `in` is at an object with a phase. Tracers that append to a file begin with "{}".
bool starts_with_event(MemberFinder& in) {
  std::vector<TopMember> members;
  while (members.empty() && in.take('{') && in.find(members) == MemberFinder::Stop::closed) {
    in.take(',');
  }
  return std::ranges::count(members, "ph", &TopMember::key) != 0;
}

}  // namespace

std::optional<Outline> read_opening(const InputFile& file) {
  const std::string start = file.read(0, 3);
  const std::uint64_t begin = start.size() - without_bom(start).size();
  MemberFinder in(file, begin);
  if (in.take('[')) {
    return starts_with_event(in) ? std::optional(Outline{.events_begin = begin}) : std::nullopt;
  }
  Outline outline{.is_object = true};
  if (in.take('{') && in.find(outline.members) == MemberFinder::Stop::events) {
    outline.events_begin = in.offset();
    return outline;
  }
  // Events one after the other, with no array around them.
  const auto has = [&](std::string_view key) {
    return std::ranges::count(outline.members, key, &TopMember::key) != 0;
  };
  return has("ph") && has("pid") ? std::optional(Outline{.events_begin = begin}) : std::nullopt;
}

std::optional<std::uint64_t> read_closing(const InputFile& file, std::uint64_t offset,
                                          Outline& outline) {
  MemberFinder in(file, offset);
  if (outline.is_object && in.find(outline.members) != MemberFinder::Stop::closed) {
    return std::min(in.offset(), file.size());
  }
  return in.peek() == MemberFinder::no_character ? std::nullopt : std::optional(in.offset());
}

}  // namespace tracebraid::json
