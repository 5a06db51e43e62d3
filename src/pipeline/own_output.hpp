#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/diagnostics.hpp"
#include "base/input_file.hpp"

namespace tracebraid {

/// Removes from `files` those that tracebraid wrote, and returns them.
[[nodiscard]] std::vector<InputFile> take_own_outputs(std::vector<InputFile>& files);

/// Says that these files of the input `root` are not read.
void report_own_outputs(const std::string& root, std::span<const InputFile> outputs,
                        Diagnostics& diagnostics);

}  // namespace tracebraid
