#pragma once

#include <memory>
#include <string_view>

#include "formats/tables/sql_output.hpp"
#include "formats/tables/tables.hpp"

namespace tracebraid::tables {

/// Runs the statements of `sql`, and writes the rows of each one that is a query.
/// With no `tables`, it can still read files.
void print_query(const Tables* tables, std::string_view sql, QueryFormat format,
                 const TextSink& out, const OutputGuard& guard);

/// Runs the statements of `sql`, and streams the rows of the last.
[[nodiscard]] ArrowArrayStream stream_query(const Tables& tables, std::string_view sql,
                                            const OutputGuard& guard);

}  // namespace tracebraid::tables
