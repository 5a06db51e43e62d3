#pragma once

#include <string>
#include <string_view>

#include "clock/solution.hpp"
#include "model/source.hpp"

namespace tracebraid::clock {

/// All that another process needs to give the events of `sources` the same times and bounds.
[[nodiscard]] std::string save(const Solution& solution,
                               std::span<const std::unique_ptr<Source>> sources);

/// A solution with no messages and no report. Throws unless `saved` is whole and is of `sources`.
[[nodiscard]] Solution restore(std::string_view saved,
                               std::span<const std::unique_ptr<Source>> sources);

}  // namespace tracebraid::clock
