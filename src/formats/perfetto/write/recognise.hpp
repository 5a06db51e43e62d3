#pragma once

#include "base/input_file.hpp"

namespace tracebraid::perfetto {

/// Whether `write_trace` made this file, in this release or an earlier one.
[[nodiscard]] bool is_merged_trace(const InputFile& file);

}  // namespace tracebraid::perfetto
