#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "clock/evidence/catalog.hpp"

namespace tracebraid::clock {

using LinkId = std::uint32_t;

/// All evidence of one kind between two nodes, named by the members that first gave some.
struct Link {
  enum class Kind : std::uint8_t { snapshots, pulses, messages };

  Kind kind = Kind::snapshots;
  MemberId from = 0;
  MemberId to = 0;
  std::vector<Observation> observations;
  std::vector<Observation>
      discarded;  ///< Known to be false before any fit, and kept to be reported.
};

class Links {
public:
  /// Begins with the snapshots and exchanges that the sources hold.
  explicit Links(const Catalog& catalog);

  /// The link of this kind between the two members' nodes, whichever way round it is.
  LinkId between(MemberId from, MemberId to, Link::Kind kind);
  /// `observation` is as seen from `from`, which is on one of the link's ends.
  void add(LinkId link, MemberId from, const Observation& observation, bool discard = false);

  [[nodiscard]] std::span<const Link> all() const { return links_; }

private:
  void add_snapshots(std::uint32_t source);

  const Catalog* catalog_;
  std::vector<Link> links_;
  std::map<std::tuple<NodeId, NodeId, Link::Kind>, LinkId> ids_;
};

}  // namespace tracebraid::clock
