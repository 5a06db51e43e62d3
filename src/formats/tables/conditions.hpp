#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "model/braid.hpp"

// DuckDB's C interface tells a table which columns a query uses, but not its conditions. So they
// are read from the query's syntax tree. DuckDB still applies them itself: they only spare the
// readers work, and must never exclude a row that the query could keep.

namespace tracebraid::tables {

/// What a query asks of the rows of one table.
struct Conditions {
  using Globs = std::optional<std::set<std::string>>;  ///< None: any.

  TimeSpan ts;
  Globs name;
  Globs source;

  /// `name` is left out unless that column holds the event's name.
  [[nodiscard]] Selection narrow(Selection selection, const Braid& braid, bool by_name) const;
};

class QueryConditions {
public:
  /// Nothing is asked of any table.
  QueryConditions() = default;
  /// `tree` is what DuckDB's `json_serialize_sql` makes of the query.
  explicit QueryConditions(std::string_view tree);

  /// Covers every use of the table in the query.
  [[nodiscard]] Conditions of(std::string_view table) const;

private:
  std::map<std::string, Conditions> by_table_;  // In lower case.
};

}  // namespace tracebraid::tables
