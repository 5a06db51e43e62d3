#include "analysis/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>

#include "base/escape.hpp"

namespace tracebraid::analysis {

Columns::Columns(std::string_view alignments, std::vector<std::string> heading)
    : alignments_(alignments) {
  if (!heading.empty()) {
    add(std::move(heading));
  }
}

void Columns::add(std::vector<std::string> row) {
  assert(row.size() == alignments_.size());
  std::ranges::transform(row, row.begin(), [](const std::string& cell) { return printable(cell); });
  rows_.push_back(std::move(row));
}

std::string Columns::text() const {
  // A longer cell, such as a template's name, pushes its own row along and no other.
  constexpr std::size_t widest_column = 60;
  std::vector<std::size_t> widths(alignments_.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      widths[column] = std::clamp(row[column].size(), widths[column], widest_column);
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column < row.size(); ++column) {
      text += alignments_[column] == '>' ? fmt::format("{:>{}}  ", row[column], widths[column])
                                         : fmt::format("{:<{}}  ", row[column], widths[column]);
    }
    text.erase(text.find_last_not_of(' ') + 1).append("\n");
  }
  return text;
}

std::string percent(std::uint64_t part, std::uint64_t whole) {
  if (part == 0 || part == whole) {
    return part == 0 ? "0.0%" : "100.0%";
  }
  const double share = 100 * static_cast<double>(part) / static_cast<double>(whole);
  return share < 0.05 ? "<0.1%" : fmt::format("{:.1f}%", std::min(share, 99.9));
}

}  // namespace tracebraid::analysis
