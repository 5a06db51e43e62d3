#pragma once

#include <memory>
#include <span>

#include "base/cache/index.hpp"
#include "base/workers.hpp"
#include "clock/solution.hpp"
#include "model/source.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid {

/// As `match::align`, unless an earlier run has left the result under the key of `index`.
/// `sources` and `options` must outlive it.
[[nodiscard]] clock::Solution recall_or_align(const cache::Index& index,
                                              std::span<const std::unique_ptr<Source>> sources,
                                              const Options& options, Workers& workers,
                                              Diagnostics& diagnostics);

}  // namespace tracebraid
