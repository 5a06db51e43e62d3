#pragma once

#include "hardware/capture/capture.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::coresight {

/// Decodes and dumps a capture, and aborts if its rows break a promise that a Source makes.
void read_all(Capture capture, Detail detail);

}  // namespace tracebraid::coresight
