#pragma once

#include <memory>

#include "hardware/etm4/parser.hpp"

namespace tracebraid::coresight::etm4 {

[[nodiscard]] std::unique_ptr<PacketReader> decoder(const Config& config, Flow& flow);

}  // namespace tracebraid::coresight::etm4
