// Every link limits each of its clocks by the other. Relaxing the links in turn, as Bellman and
// Ford do, leaves each clock with the tightest limits that any path gives it at any time. A ring of
// one-way links, each of which bounds nothing alone, becomes bounded in this way.

#include <fmt/core.h>

#include <set>

#include "clock/fit/piece.hpp"
#include "clock/graph/graph.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

using threshold::least_gain_ns;
using threshold::most_checked_pairs;

struct Arc {
  NodeId from;
  NodeId to;
  Relation relation;
};

/// True if a link that is on no path can hold together with the paths. If not, it says so.
bool agrees_with_paths(Graph& graph, LinkId id) {
  const Link& link = graph.links[id];
  FittedLink& fitted = graph.fitted[id];
  const Relation& direct = graph.relation(fitted.from);
  const Relation& onward = graph.relation(fitted.to);
  std::size_t checked = 0;
  std::size_t conflicts = 0;
  double worst = 0;
  const std::size_t stride = link.observations.size() / most_checked_pairs + 1;
  for (auto pair = link.observations.begin(); !pair.done(); ++pair) {
    if (pair.index() % stride != 0) {
      continue;
    }
    const Time x = fitted.seen(*pair).from;
    const Time low = fitted.fit.relation.lower(x);
    const Time high = fitted.fit.relation.upper(x);
    const double miss =
        std::max(low == infinitely_early ? 0 : minus(onward.lower(low), direct.upper(x)),
                 high == infinitely_late ? 0 : minus(direct.lower(x), onward.upper(high)));
    ++checked;
    conflicts += miss > least_gain_ns ? 1 : 0;
    worst = std::max(worst, miss);
  }
  if (conflicts == 0) {
    return true;
  }
  fitted.fit.remark(
      Severity::warning, "clock.cycle",
      fmt::format("the evidence between {} and {} misses the bounds of a tighter path "
                  "by up to {}: one of them rests on a false assumption, and the "
                  "tighter is followed",
                  (*graph.catalog)[fitted.from].label, (*graph.catalog)[fitted.to].label,
                  in_words(worst)),
      "Check the rules, their 'min' and 'within', and --max-wander");
  if (static_cast<double>(conflicts) >
      threshold::most_conflicts_share * static_cast<double>(checked)) {
    fitted.fit.rejected.assign(link.observations.size(), true);
  }
  return false;
}

/// Both directions of each link, with all those towards the anchor first.
std::vector<Arc> arcs_of(const Graph& graph, const std::set<LinkId>& ids) {
  std::vector<Arc> arcs;
  for (const LinkId id : ids) {
    const FittedLink& fitted = graph.fitted[id];
    arcs.push_back({graph.node(fitted.from), graph.node(fitted.to), fitted.fit.relation});
  }
  for (const LinkId id : ids) {
    const FittedLink& fitted = graph.fitted[id];
    if (Fit back = graph.fit(graph.links[id], !fitted.reversed, fitted.fit.rejected);
        !back.failed) {
      arcs.push_back({graph.node(fitted.to), graph.node(fitted.from), std::move(back.relation)});
    }
  }
  return arcs;
}

bool lower_to(Polyline& line, const Polyline& ceiling) {
  const bool gains = greatest_excess(line, ceiling) > least_gain_ns;
  line = gains ? lesser(line, ceiling) : line;
  return gains;
}

bool raise_to(Polyline& line, const Polyline& floor) {
  const bool gains = greatest_excess(floor, line) > least_gain_ns;
  line = gains ? greater(line, floor) : line;
  return gains;
}

std::size_t knots_of(const Relation& relation) {
  return relation.estimate.knots().size() + relation.lower.knots().size() +
         relation.upper.knots().size();
}

/// Calls `improve(from, to, link)` on each arc until none gains. Evidence that contradicts itself
/// gains, and adds knots, on every turn of its cycle, so a line that outgrows the evidence is left.
template <typename Improve>
void relax(Graph& graph, std::span<const Arc> arcs, NodeId anchor, Improve improve) {
  std::size_t most_knots = 1024;
  for (const Arc& arc : arcs) {
    most_knots += knots_of(arc.relation);
  }
  bool gained = true;
  for (std::size_t sweep = 0; gained && sweep < threshold::most_cycle_sweeps; ++sweep) {
    gained = false;
    for (const Arc& arc : arcs) {
      if (arc.from != anchor && knots_of(graph.places[arc.from].relation) < most_knots &&
          improve(graph.places[arc.from].relation, graph.places[arc.to].relation, arc.relation)) {
        gained = true;
      }
    }
  }
}

/// The links that lie on a cycle, or between one and the anchor.
std::set<LinkId> links_on_cycles(Graph& graph, const Cluster& cluster) {
  std::set<LinkId> ids;
  for (const LinkId id : cluster.links) {
    const FittedLink& fitted = graph.fitted[id];
    const Relation& relation = fitted.fit.relation;
    if (fitted.on_path || graph.node(fitted.from) == graph.node(fitted.to) ||
        fitted.fit.steps_back || (relation.lower.is_constant() && relation.upper.is_constant()) ||
        !agrees_with_paths(graph, id)) {
      continue;
    }
    ids.insert(id);
    for (const MemberId end : {fitted.from, fitted.to}) {
      for (const Place* place = &graph.places[graph.node(end)]; place->link;
           place = &graph.places[graph.node(*place->onto)]) {
        ids.insert(*place->link);
      }
    }
  }
  return ids;
}

/// For each node, the fewest hops that carry the anchor's `limit` to it.
std::map<NodeId, double> hops_to(std::span<const Arc> arcs, NodeId anchor,
                                 Polyline Relation::*limit) {
  std::map<NodeId, double> hops{{anchor, 0}};
  for (std::size_t known = 0; known != hops.size();) {
    known = hops.size();
    const std::map<NodeId, double> reached = hops;
    for (const Arc& arc : arcs) {
      if (reached.contains(arc.to) && !(arc.relation.*limit).is_constant()) {
        hops.emplace(arc.from, reached.at(arc.to) + 1);
      }
    }
  }
  return hops;
}

/// A one-way path is placed as if its messages took no time, which leaves the whole round trip of a
/// ring to the last hop. Gives each hop an equal part.
void share_slack(Graph& graph, std::span<const Arc> arcs, NodeId anchor,
                 std::span<const Place> by_paths) {
  constexpr std::size_t samples = 33;
  const std::map<NodeId, double> from_above = hops_to(arcs, anchor, &Relation::upper);
  for (const auto& [node, below] : hops_to(arcs, anchor, &Relation::lower)) {
    const Relation& path = by_paths[node].relation;
    if (!from_above.contains(node) || !(path.lower.is_constant() || path.upper.is_constant())) {
      continue;
    }
    Place& place = graph.places[node];
    Relation& relation = place.relation;
    std::vector<double> moves;
    for (const Time x :
         spread_over(graph.fitted[*place.link].span(graph.links[*place.link]), samples)) {
      if (relation.bound_at(x) != no_bound) {
        moves.push_back(minus(relation.lower(x), relation.estimate(x)) +
                        minus(relation.upper(x), relation.lower(x)) * below /
                            (below + from_above.at(node)));
      }
    }
    relation.estimate =
        compose(Polyline::shift(moved(0, median(std::move(moves)))), relation.estimate);
    relation.confine();
  }
}

}  // namespace

void close_cycles(Graph& graph, const Cluster& cluster) {
  const std::set<LinkId> ids = links_on_cycles(graph, cluster);
  if (ids.empty()) {
    return;
  }
  const NodeId anchor = cluster.nodes[0];
  const std::vector<Arc> arcs = arcs_of(graph, ids);
  const std::vector<Place> by_paths = graph.places;

  bool have_crossed = false;
  relax(graph, arcs, anchor, [&](Relation& from, const Relation& to, const Relation& link) {
    have_crossed = have_crossed || greatest_excess(from.lower, from.upper) > 4 * least_gain_ns;
    if (have_crossed) {
      return false;
    }
    const bool lowered = lower_to(from.upper, compose(to.upper, link.upper));
    return raise_to(from.lower, compose(to.lower, link.lower)) || lowered;
  });
  for (const NodeId node : cluster.nodes) {
    Relation& relation = graph.places[node].relation;
    if (greatest_excess(relation.lower, relation.upper) > 4 * least_gain_ns) {
      graph.remarks.push_back(
          {.code = "clock.cycle",
           .cause =
               fmt::format("the paths to {} contradict each other: one of them rests on a false "
                           "assumption, and the tightest is followed",
                           (*graph.catalog)[graph.places[node].via].label),
           .advice = "Check the rules, their 'min' and 'within', and --max-wander"});
      graph.places = by_paths;
      return;
    }
    relation.confine();
  }

  share_slack(graph, arcs, anchor, by_paths);

  // The estimates must meet every link too. The farther end of each gives way first. What is left
  // is settled by pushing all down and then all up, which cannot undo the first.
  const auto push_down = [](Relation& from, const Relation& to, const Relation& link) {
    return lower_to(from.estimate, compose(to.estimate, link.upper));
  };
  const auto push_up = [](Relation& from, const Relation& to, const Relation& link) {
    return raise_to(from.estimate, compose(to.estimate, link.lower));
  };
  for (const std::size_t count : {ids.size(), arcs.size()}) {
    relax(graph, std::span(arcs).first(count), anchor, push_down);
    relax(graph, std::span(arcs).first(count), anchor, push_up);
  }

  for (const NodeId node : std::span(cluster.nodes).subspan(1)) {
    Place& place = graph.places[node];
    if (ids.contains(*place.link)) {
      place.relation.estimate = place.relation.estimate.never_falling();
    } else {
      place.relation = compose(graph.relation(*place.onto), graph.fitted[*place.link].fit.relation);
    }
  }
}

}  // namespace tracebraid::clock
