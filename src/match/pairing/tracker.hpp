#pragma once

#include "match/pairing/course.hpp"

namespace tracebraid::match {

struct Tracking {
  /// Runs of pairs with no break in their offset, in order on both clocks. None if there is a tie.
  std::vector<std::vector<Knot>> tracks;
  std::optional<Tie> tie;
  double gate = 0;    ///< Most partners lie this close to a track.
  double repeat = 0;  ///< The usual time until a key comes again.
  bool lost_before = false;
  bool lost_after = false;
};

/// Finds which events belong together by their rhythm. The lists are as `find_course` takes them.
[[nodiscard]] Tracking track_repeating_keys(std::span<const KeyedTime> left,
                                            std::span<const KeyedTime> right,
                                            const PairingSettings& settings);

}  // namespace tracebraid::match
