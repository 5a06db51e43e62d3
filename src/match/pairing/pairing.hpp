#pragma once

#include "match/pairing/course.hpp"

namespace tracebraid::match {

/// The events of one clock that fit one side of a rule.
struct Side {
  MemberId clock;
  const Tape<Sighting>* events;
};

struct Pair {
  Sighting left;
  Sighting right;
  std::size_t arrival;  ///< The place of `right` among the events of its side.
};

struct Pairing {
  Tape<Pair> pairs;  ///< In order of key.
  /// False pairs: further right events with a key that is unique and has found a better partner.
  Tape<Pair> doubles;
  Rhythm rhythm;
  std::optional<Tie> tie;    ///< There are no pairs then.
  bool lost_before = false;  ///< As in FitSettings.
  bool lost_after = false;

  explicit Pairing(const std::shared_ptr<Spool>& spool) : pairs(spool), doubles(spool) {}
};

/// Finds which events of two clocks belong together. `hint` is as in PairingSettings.
[[nodiscard]] Pairing pair_up(const Catalog& catalog, Side left, Side right, const Rule& rule,
                              const std::shared_ptr<Spool>& spool,
                              std::function<Time(Time)> hint = {});

}  // namespace tracebraid::match
