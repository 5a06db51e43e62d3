#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "clock/solution.hpp"
#include "model/braid.hpp"

namespace tracebraid::match {

/// Places every clock of every source on the timeline. Sources are decoded only as far as matching
/// and finding first events need; what is wrong in their bytes is left for the main pass to report.
[[nodiscard]] clock::Solution align(std::span<const std::unique_ptr<Source>> sources,
                                    const Options& options, Workers& workers,
                                    Diagnostics& diagnostics);

/// Throws UsageError unless `text` has the form of a `--match` rule.
void check_rule(std::string_view text);

}  // namespace tracebraid::match
