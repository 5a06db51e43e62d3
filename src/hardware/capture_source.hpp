#pragma once

#include <memory>
#include <vector>

#include "hardware/capture/capture.hpp"
#include "model/format.hpp"

namespace tracebraid::coresight {

using Programs = std::vector<std::shared_ptr<const Program>>;

/// Scans a capture. Each unit with data is one stream and one chunk, because a call's depth depends
/// on all that came before it; its decoder uses threads by itself.
[[nodiscard]] std::unique_ptr<Source> scan_capture(Capture capture, const Programs& programs,
                                                   const ReadRequest& request);

}  // namespace tracebraid::coresight
