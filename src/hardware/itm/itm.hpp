#pragma once

#include "hardware/protocol.hpp"

namespace tracebraid::coresight::itm {

/// The Instrumentation Trace Macrocell of Cortex-M cores, with the DWT packets that it carries.
[[nodiscard]] Protocol protocol();

}  // namespace tracebraid::coresight::itm
