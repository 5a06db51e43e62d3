#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "analysis/explain/paths.hpp"

namespace tracebraid::analysis {

/// The steps that an episode takes on one source before it moves to another. They refer to its
/// path.
struct Visit {
  std::string_view source;
  std::span<const PathStep> steps;

  [[nodiscard]] Time begin() const { return steps.front().time; }
  [[nodiscard]] Time end() const { return steps.back().time + steps.back().duration; }
};

/// A message between two sources is in none of them.
[[nodiscard]] std::vector<Visit> visits_of(const Paths& paths, const Path& path);

/// An episode's time with a margin, in which to look at it.
[[nodiscard]] TimeSpan window_around(const Path& path);

}  // namespace tracebraid::analysis
