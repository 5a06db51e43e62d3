#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/temporary.hpp"
#include "formats/tables/duckdb/engine.hpp"

namespace tracebraid::tables {

/// Throws if a path is an input, or a folder that holds one.
using OutputGuard = std::function<void(const std::string& path)>;

/// As `Engine::start`, but what `COPY ... TO` writes appears whole or not at all, and never in
/// place of an input. `guard` may be null.
[[nodiscard]] duck::Rows start_with_safe_output(
    duck::Engine& engine, std::string_view sql, const OutputGuard& guard,
    const std::function<void(duck::Rows&)>& earlier = {});

/// DuckDB's `message` with the destination in place of `written`, which means nothing to the user.
[[nodiscard]] std::string naming_destination(std::string message, const std::string& written,
                                             const PendingOutput& output);

}  // namespace tracebraid::tables
