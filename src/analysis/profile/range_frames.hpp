#pragma once

#include <cstdint>
#include <vector>

#include "analysis/code/ranges.hpp"
#include "tracebraid/profile.hpp"

namespace tracebraid::analysis {

/// Instructions of a range that follow each other and have the same frames.
struct RangePart {
  /// Outermost first. Empty if not even their function is known.
  std::vector<Profile::Frame> frames;
  std::uint64_t instructions = 0;
};

/// At least one, in the order in which they ran.
[[nodiscard]] std::vector<RangePart> parts_of(const CodeRange& range, Images& images,
                                              bool shows_inlined);

}  // namespace tracebraid::analysis
