#pragma once

#include <span>
#include <string_view>

#include "model/format.hpp"
#include "pipeline/scratch.hpp"

// A capture from a serial port, `adb shell` or `ssh -t` may have passed through a terminal, which
// takes it for text.

namespace tracebraid {

/// Where a terminal put CR before every LF of binary files, replaces them in `request` by copies
/// without those, and reports it. `stated_format` is `Input::format`.
void undo_terminal(ReadRequest& request, std::string_view stated_format, Scratch& scratch);

/// Names the terminal as the cause where a damaged file lacks just the bytes that one swallows.
void explain_dropped_bytes(std::span<const InputFile> files, Diagnostics& diagnostics);

}  // namespace tracebraid
