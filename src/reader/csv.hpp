#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace tracebraid {

/// Which of comma, semicolon, tab and bar parts the cells of a header row.
[[nodiscard]] char separator_of(std::string_view header);

/// Whether `row` stops inside a quoted cell, so that the next line belongs to it.
[[nodiscard]] bool ends_in_quotes(std::string_view row, char separator);

/// Splits rows as RFC 4180 has them. Blanks around a cell do not count.
class CsvSplitter {
public:
  explicit CsvSplitter(char separator) : separator_(separator) {}

  /// At least one cell. They hold while `row` does, and until the next call.
  const std::vector<std::string_view>& split(std::string_view row);

  /// What parts a number's fraction: where commas do not part cells, spreadsheets may use them so.
  [[nodiscard]] char decimal_point() const { return separator_ == ',' ? '.' : ','; }

private:
  std::string_view take_quoted(std::string_view& rest);

  char separator_;
  std::vector<std::string_view> cells_;
  std::string unquoted_;
};

}  // namespace tracebraid
