#pragma once

#include "clock/evidence/links.hpp"

namespace tracebraid::clock {

/// Where a node lies on the timeline, and the first hop of its way there.
struct Place {
  Relation relation;
  Evidence evidence = Evidence::none;
  MemberId via = 0;              ///< The member of this node that the evidence names.
  std::optional<MemberId> onto;  ///< The clock at the other end of the hop.
  std::optional<LinkId> link;
  NodeId group = 0;  ///< Nodes that share it have a known distance, if perhaps a rough one.
};

/// A link as it was fitted: from the node that is farther from the reference to the nearer.
struct FittedLink {
  MemberId from = 0;
  MemberId to = 0;
  bool reversed = false;  ///< Against the Link's own order.
  bool on_path = false;
  Fit fit;

  /// One of the link's observations, as seen from `from`.
  [[nodiscard]] Observation seen(const Observation& observation) const {
    return reversed ? observation.reversed() : observation;
  }
  /// Covers the link's observations, on `from`.
  [[nodiscard]] TimeSpan span(const Link& link) const { return link.spans[reversed ? 1 : 0]; }
};

/// The clock graph, solved.
struct Graph {
  const Catalog* catalog = nullptr;
  const Links* evidence = nullptr;
  std::span<const Link> links;
  const Options* options = nullptr;
  std::vector<Place> places;       ///< By node.
  std::vector<FittedLink> fitted;  ///< By link.
  std::vector<Problem> remarks;    ///< Those that belong to no link.

  [[nodiscard]] NodeId node(MemberId id) const { return (*catalog)[id].node; }
  [[nodiscard]] Relation& relation(MemberId id) { return places[node(id)].relation; }
  [[nodiscard]] const Relation& relation(MemberId id) const { return places[node(id)].relation; }

  /// True for a clock whose matched events are placed one by one, inside their ticks.
  [[nodiscard]] bool is_coarse(MemberId id) const;

  /// Fits a link from its `from` to its `to`, or the other way, as its kind and the options ask.
  /// Observations that are `left_out`, if that is not empty, take no part and stay rejected.
  [[nodiscard]] Fit fit(const Link& link, bool reversed, std::vector<bool> left_out = {}) const;
};

/// Nodes that links hold together. The first is the anchor, and each other follows its parent.
struct Cluster {
  std::vector<NodeId> nodes;
  std::vector<LinkId> links;
};

/// Places every node. Clusters grow along their tightest links; weaker evidence, or none, then
/// decides where each cluster's anchor lies.
[[nodiscard]] Graph place_clocks(const Catalog& catalog, const Links& links,
                                 const Options& options);

/// Checks the links that are on no path against the paths, and tightens the bounds by them.
void close_cycles(Graph& graph, const Cluster& cluster);

/// Bends the estimates as little as it takes for no kept message to arrive before it is sent, and
/// rejects those for which the bounds leave no room. The anchor stays as it is.
void restore_causality(Graph& graph, const Cluster& cluster);

}  // namespace tracebraid::clock
