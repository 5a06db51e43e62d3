#pragma once

#include "model/format.hpp"

namespace tracebraid::ftrace {

/// Null if the file holds no ftrace text.
[[nodiscard]] std::unique_ptr<Source> read_text(const InputFile& file, const ReadRequest& request);

}  // namespace tracebraid::ftrace
