#pragma once

#include "match/discovery/shared_values.hpp"
#include "match/pairing/pairing.hpp"

namespace tracebraid::match {

/// Events of one clock that recur on another, or the other way round.
struct Echo {
  std::array<const Column*, 2> columns;
  std::array<MemberId, 2> clocks;
  /// On both clocks, in order of the first. Empty if several offsets fit alike.
  std::vector<Knot> times;
  int named_way = 0;  ///< 1 from the first to the second, -1 back, 0 if unknown.
  int way = 0;
  bool is_instant = false;  ///< Both are one pulse.

  /// How much later on the second clock it usually is than `other`.
  [[nodiscard]] double level_above(const Echo& other) const;
};

/// Pairs two columns. The pairs are an echo only if they reproduce the irregular rhythm of the
/// events: two unrelated counters share values, but not that. Periodic events have only their names
/// to speak for them.
[[nodiscard]] std::optional<Echo> find_echo(const Catalog& catalog,
                                            std::array<const Column*, 2> columns, Side a, Side b,
                                            const std::shared_ptr<Spool>& spool);

}  // namespace tracebraid::match
