#pragma once

#include <span>
#include <string>

#include "formats/ctf/folder.hpp"

namespace tracebraid::ctf {

/// The same for the folders of one trace that was rotated. Empty for a folder that stands alone.
[[nodiscard]] std::string rotation_key(const TraceFolder& folder);

/// Finds out how the folders of an input relate to each other and to those of `earlier` inputs,
/// where they claim to be of one trace. It marks the packets that are there already, and the
/// folders whose claim is false.
void compare_recordings(std::span<TraceFolder> folders, std::span<const TraceFolder* const> earlier,
                        Diagnostics& diagnostics);

}  // namespace tracebraid::ctf
