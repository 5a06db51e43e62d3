#pragma once

#include <cstddef>
#include <span>

namespace tracebraid::clock {

/// Where the latencies of one direction begin, by the word of their bulk and not of the fastest.
struct Floor {
  double too_fast = 0;  ///< A latency below this is a suspect: a false pair or a late stamp.
  std::size_t near_suspects = 0;  ///< Those that are not far below.
  /// The suspects crowd at a lower floor of their own, as true messages do on a link that is mostly
  /// congested. Late stamps thin out.
  bool has_fast_mode = false;

  /// `delays` are latencies but for a constant. `blur` is what the clocks' ticks add to them.
  Floor(std::span<const double> delays, double blur);

  /// The delay that bounds may rest on, of those that are no suspects. Where there are near
  /// suspects, about as many others hide among the fastest.
  [[nodiscard]] double trusted(std::span<const double> delays) const;
};

}  // namespace tracebraid::clock
