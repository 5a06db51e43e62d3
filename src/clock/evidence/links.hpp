#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "clock/evidence/catalog.hpp"
#include "clock/store/tape.hpp"

namespace tracebraid::clock {

using LinkId = std::uint32_t;

/// All evidence of one kind between two nodes, named by the members that first gave some.
struct Link {
  enum class Kind : std::uint8_t { snapshots, pulses, messages };

  Kind kind = Kind::snapshots;
  MemberId from = 0;
  MemberId to = 0;
  Tape<Observation> observations;
  Tape<Observation> discarded;  ///< Known to be false before any fit, and kept to be reported.
  /// Of the observations, on `from` and on `to`.
  std::array<TimeSpan, 2> spans{TimeSpan{end_of_time, no_time}, TimeSpan{end_of_time, no_time}};
  bool lost_before = false;  ///< As in FitSettings.
  bool lost_after = false;
};

class Links {
public:
  /// Begins with the snapshots and exchanges that the sources hold.
  Links(const Catalog& catalog, std::shared_ptr<Spool> spool);

  /// The link of this kind between the two members' nodes, whichever way round it is.
  LinkId between(MemberId from, MemberId to, Link::Kind kind);
  /// `observation` is as seen from `from`, which is on one of the link's ends.
  void add(LinkId link, MemberId from, const Observation& observation, bool discard = false);

  /// Says that no more is added to it for now, and whether its pairing lost the way at an end.
  void close(LinkId link, bool lost_before, bool lost_after);
  /// `announcements` are in order of time.
  void announce(NodeId node, std::vector<Announcement> announcements) {
    announcements_[node] = std::move(announcements);
  }

  [[nodiscard]] std::span<const Announcement> announcements(NodeId node) const {
    return announcements_[node];
  }
  [[nodiscard]] std::span<const Link> all() const { return links_; }

private:
  void add_snapshots(std::uint32_t source);

  const Catalog* catalog_;
  std::shared_ptr<Spool> spool_;
  std::vector<Link> links_;
  std::vector<std::vector<Announcement>> announcements_;  // By node.
  std::map<std::tuple<NodeId, NodeId, Link::Kind>, LinkId> ids_;
};

}  // namespace tracebraid::clock
