#pragma once

#include <memory>

#include "analysis/explain/paths.hpp"
#include "base/bytes.hpp"
#include "model/braid.hpp"

namespace tracebraid::analysis {

struct Explained {
  std::shared_ptr<const Paths> paths;  ///< At least one.
  Findings findings;
};

/// The few slices that hold a good part of all this time, the largest first.
[[nodiscard]] std::vector<SliceShare> main_slices(
    std::vector<std::pair<std::string_view, Int128>> slices);

/// Throws UsageError if no episode begins in the window.
[[nodiscard]] std::shared_ptr<const Explained> explain(const Braid& braid,
                                                       const EpisodeOptions& episodes);

}  // namespace tracebraid::analysis
