#pragma once

#include "formats/log/log_index.hpp"

namespace tracebraid::log {

/// Scans a log. Throws Error if it has no entry.
[[nodiscard]] std::unique_ptr<Source> open_log(LogFile log, Workers& workers,
                                               Diagnostics& diagnostics);

}  // namespace tracebraid::log
