#pragma once

#include <string>

#include "analysis/explain/findings.hpp"

// The SVG of the page. Its colours come from the page's classes, which are named after the states.

namespace tracebraid::analysis {

/// The durations of all episodes, with both axes logarithmic so that a few slow ones show.
[[nodiscard]] std::string histogram_of(const Explained& explained);

/// A row for each thread and each direction of messages. The picture's width is `span` ns.
[[nodiscard]] std::string waterfall_of(const Paths& paths, const Path& path, std::int64_t span);

}  // namespace tracebraid::analysis
