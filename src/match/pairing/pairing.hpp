#pragma once

#include <functional>
#include <span>
#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// Places in two lists of sightings.
struct Pair {
  std::uint32_t left;
  std::uint32_t right;
};

struct PairingSettings {
  double resolution = 2;   ///< Of both clocks together.
  bool broadcast = false;  ///< As in Rule.
  /// Roughly when, on the right clock, a time on the left clock is. It only breaks ties.
  std::function<Time(Time)> hint;
};

struct Pairing {
  std::vector<Pair> pairs;  ///< In order of the left event's time.
  /// False pairs: further right events with a key that is unique and has found a better partner.
  std::vector<Pair> doubles;
  /// If several offsets fit the repeating keys alike, how far apart they are. There are no pairs.
  std::optional<double> tie;
};

/// Finds which events of two clocks belong together. Both lists are in order of key and then time.
[[nodiscard]] Pairing pair_up(std::span<const Sighting> left, std::span<const Sighting> right,
                              const PairingSettings& settings);

}  // namespace tracebraid::match
