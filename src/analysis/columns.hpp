#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid::analysis {

/// Rows of text in aligned columns, safe for a terminal.
class Columns {
public:
  /// `alignments` has a "<" or a ">" for each column. `heading` may be empty.
  Columns(std::string_view alignments, std::vector<std::string> heading);

  void add(std::vector<std::string> row);
  [[nodiscard]] std::string text() const;

private:
  std::string alignments_;
  std::vector<std::vector<std::string>> rows_;
};

/// "12.5%". Only none is "0.0%", and only all is "100.0%".
[[nodiscard]] std::string percent(std::uint64_t part, std::uint64_t whole);

}  // namespace tracebraid::analysis
