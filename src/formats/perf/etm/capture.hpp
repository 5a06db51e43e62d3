#pragma once

#include <memory>

#include "formats/perf/etm/fragments.hpp"
#include "hardware/capture/capture.hpp"

namespace tracebraid::perf {

/// The trace units that a cs_etm recording describes, each with the buffer that it wrote to.
[[nodiscard]] coresight::Capture describe_capture(
    const AuxLog& log, const std::vector<AuxFragment>& fragments, const InputFile& file,
    const std::shared_ptr<const coresight::Host>& host, Diagnostics& diagnostics);

}  // namespace tracebraid::perf
