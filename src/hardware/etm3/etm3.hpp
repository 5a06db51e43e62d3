#pragma once

#include "hardware/protocol.hpp"

namespace tracebraid::coresight::etm3 {

/// The instruction trace of ETMv3, as on Cortex-A5, A7, A8, R4, R5, M3 and M4.
[[nodiscard]] Protocol protocol();

}  // namespace tracebraid::coresight::etm3
