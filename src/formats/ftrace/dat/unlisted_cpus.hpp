#pragma once

#include <vector>

#include "formats/ftrace/dat/header.hpp"

namespace tracebraid::ftrace {

/// Version 7 lists the CPUs of a buffer after its pages, so a cut file has lost the list. This
/// finds them in `section`, the buffer's content, and numbers them in their order.
[[nodiscard]] std::vector<CpuData> find_unlisted_cpus(const InputFile& file, ByteRange section,
                                                      const Instance& instance, bool is_big_endian);

}  // namespace tracebraid::ftrace
