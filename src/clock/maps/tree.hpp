#pragma once

#include "clock/solution.hpp"

namespace tracebraid::clock {

[[nodiscard]] std::shared_ptr<const ClockTree> make_tree(std::shared_ptr<const Recipe> recipe);

}  // namespace tracebraid::clock
