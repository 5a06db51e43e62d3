#pragma once

#include <memory>

#include "analysis/explain/paths.hpp"
#include "model/braid.hpp"

namespace tracebraid::analysis {

/// Walks every episode that begins in the user's window, in one pass. Throws UsageError if the
/// whole timeline has none.
[[nodiscard]] std::shared_ptr<const Paths> find_paths(const Braid& braid,
                                                      const EpisodeOptions& episodes);

}  // namespace tracebraid::analysis
