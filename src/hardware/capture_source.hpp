#pragma once

#include <memory>
#include <vector>

#include "hardware/capture/capture.hpp"
#include "model/format.hpp"

namespace tracebraid::coresight {

using Programs = std::vector<std::shared_ptr<const Program>>;

/// Scans a capture. Each unit with data is one stream and one chunk, because a call's depth depends
/// on all that came before it; its decoder uses threads by itself. The units of a host that
/// have one clock are one chunk together. A format that holds more than this trace passes what it
/// has described so far, which the result's description then continues.
[[nodiscard]] std::unique_ptr<Source> scan_capture(Capture capture, const Programs& programs,
                                                   const ReadRequest& request,
                                                   SourceDescription so_far = {});

}  // namespace tracebraid::coresight
