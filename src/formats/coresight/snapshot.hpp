#pragma once

#include <vector>

#include "base/diagnostics.hpp"
#include "hardware/capture/capture.hpp"

namespace tracebraid::coresight {

/// Whether this is the file that lists the devices of an Arm snapshot, usually "snapshot.ini".
[[nodiscard]] bool is_snapshot_index(const InputFile& file);

/// Whether it has that name, but lists no devices.
[[nodiscard]] bool is_hollow_snapshot_index(const InputFile& file);

/// Reads the snapshot of `index`, and sets `used[i]` for each of `files` that belongs to it. An ini
/// file can name nothing but `files`.
[[nodiscard]] Capture read_snapshot(const InputFile& index, const std::vector<InputFile>& files,
                                    std::vector<bool>& used, Diagnostics& diagnostics);

}  // namespace tracebraid::coresight
