#pragma once

#include <vector>

#include "match/pairing/pairing.hpp"

namespace tracebraid::match {

/// The pairs that one rule gives between two clocks.
struct Match {
  std::size_t entry;  ///< The rule's place in the Matcher.
  Side left;
  Side right;
  Pairing pairing;
  std::uint32_t link = 0;
  std::size_t first_observation = 0;  ///< Where its pairs begin in that link.

  [[nodiscard]] bool found_any() const { return !pairing.pairs.empty() || pairing.tie; }
};

/// The clocks between which `rule` may pair events, in order.
[[nodiscard]] std::vector<std::pair<Side, Side>> find_partners(const Catalog& catalog,
                                                               const Sightings& left,
                                                               const Sightings& right,
                                                               const Rule& rule);

/// The matches that share their right side, by it, in order.
[[nodiscard]] std::vector<std::vector<Match*>> by_receiver(std::span<Match> matches);

/// Devices that never talk can still count through the same keys. Then their pairs follow no
/// rhythm, and another sender, whose pairs do, explains the arrivals. Empties those of `rivals`,
/// which share their right side.
void drop_strangers(const Catalog& catalog, std::span<Match* const> rivals,
                    const std::shared_ptr<Spool>& spool);

}  // namespace tracebraid::match
