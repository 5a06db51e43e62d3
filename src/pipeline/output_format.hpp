#pragma once

#include <string>

#include "model/format.hpp"

namespace tracebraid {

/// The format that `merge` writes to `path`. Throws UsageError for a name that is no such format,
/// and for an ending that promises what `merge` does not write.
[[nodiscard]] const Format& output_format(const std::string& path, const MergeOptions& options);

}  // namespace tracebraid
