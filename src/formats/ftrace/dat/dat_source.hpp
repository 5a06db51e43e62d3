#pragma once

#include "model/format.hpp"

namespace tracebraid::ftrace {

[[nodiscard]] std::unique_ptr<Source> read_dat(const InputFile& file, const ReadRequest& request);

}  // namespace tracebraid::ftrace
