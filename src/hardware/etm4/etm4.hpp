#pragma once

#include "hardware/protocol.hpp"

namespace tracebraid::coresight::etm4 {

/// The instruction trace of ETMv4 and of its successor, the Embedded Trace Extension.
[[nodiscard]] Protocol protocol();

}  // namespace tracebraid::coresight::etm4
