#include "reader/csv.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid {

char separator_of(std::string_view header) {
  const std::string_view separators = ",;\t|";
  return std::ranges::max(
      separators, {}, [&](char separator) { return CsvSplitter(separator).split(header).size(); });
}

bool ends_in_quotes(std::string_view row, char separator) {
  if (row.find('"') == std::string_view::npos) {
    return false;
  }
  bool is_inside = false;
  bool may_open = true;  // A quote in the midst of a bare cell is only a character.
  for (const char c : row) {
    if (c == '"' && (is_inside || may_open)) {
      is_inside = !is_inside;
      may_open = true;
    } else {
      may_open = c == separator || (may_open && c == ' ');
    }
  }
  return is_inside;
}

const std::vector<std::string_view>& CsvSplitter::split(std::string_view row) {
  cells_.clear();
  unquoted_.clear();
  unquoted_.reserve(row.size());  // So that cells in it stay where they are.
  while (true) {
    while (row.starts_with(' ')) {
      row.remove_prefix(1);
    }
    const bool is_quoted = row.starts_with('"');
    const std::string_view quoted = is_quoted ? take_quoted(row) : "";
    const auto size = static_cast<std::size_t>(std::ranges::find(row, separator_) - row.begin());
    std::string_view bare = row.substr(0, size);
    while (bare.ends_with(' ')) {
      bare.remove_suffix(1);
    }
    cells_.push_back(is_quoted ? trim(quoted) : bare);
    if (size == row.size()) {
      return cells_;
    }
    row.remove_prefix(size + 1);
  }
}

std::string_view CsvSplitter::take_quoted(std::string_view& rest) {
  const std::size_t start = unquoted_.size();
  for (rest.remove_prefix(1); !rest.empty(); rest.remove_prefix(1)) {
    if (rest[0] == '"') {
      rest.remove_prefix(1);
      if (!rest.starts_with('"')) {
        break;
      }
    }
    unquoted_ += rest[0];
  }
  return std::string_view(unquoted_).substr(start);
}

}  // namespace tracebraid
