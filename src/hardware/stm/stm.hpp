#pragma once

#include "hardware/protocol.hpp"

namespace tracebraid::coresight::stm {

/// MIPI's System Trace Protocol, version 2, as Arm's System Trace Macrocell writes it.
[[nodiscard]] Protocol protocol();

}  // namespace tracebraid::coresight::stm
