#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// DuckDB's C API does not show a parsed statement. These tokens are enough to tell what one does.

namespace tracebraid::tables {

struct SqlToken {
  enum class Kind : std::uint8_t { word, string, quoted_name, other };

  Kind kind = Kind::other;
  std::string_view spelling;  ///< A part of the query.
  int depth = 0;              ///< Of the parentheses around it.

  /// `keyword` is in lower case.
  [[nodiscard]] bool is(std::string_view keyword) const;
  /// What stands between its quotes.
  [[nodiscard]] std::string content() const;
};

/// Without comments and blanks. It takes any text, and leaves syntax errors to DuckDB.
[[nodiscard]] std::vector<SqlToken> sql_tokens(std::string_view sql);

/// The query from the first of `tokens` to the last, of which there must be some.
[[nodiscard]] std::string_view spelling_of(std::span<const SqlToken> tokens);

}  // namespace tracebraid::tables
