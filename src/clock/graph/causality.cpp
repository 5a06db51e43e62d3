// A fitted curve can still show a message as received before it was sent: by rounding, by a tick
// that is longer than the latency, or next to a step. Such a sender's clock is held level just long
// enough, and where the sender cannot move, the receiver's jumps ahead. The limits stay as they
// are, so the bounds grow by the same amount.

#include <fmt/core.h>

#include <map>

#include "clock/graph/graph.hpp"

namespace tracebraid::clock {
namespace {

/// A message whose ends are in the wrong order on the timeline.
struct Inversion {
  LinkId link;
  std::size_t observation;
  NodeId sender;
  NodeId receiver;
  Knot sent;  ///< The time on its own clock, and on the timeline.
  Knot received;
};

std::vector<Inversion> find_inversions(const Graph& graph, const Cluster& cluster) {
  std::vector<Inversion> found;
  for (const LinkId id : cluster.links) {
    const Link& link = graph.links[id];
    const std::array nodes{graph.node(link.from), graph.node(link.to)};
    const Polyline& from = graph.relation(link.from).estimate;
    const Polyline& to = graph.relation(link.to).estimate;
    for (std::size_t i = 0; link.kind == Link::Kind::messages && i < link.observations.size();
         ++i) {
      const Observation& message = link.observations[i];
      const std::array ends{Knot{message.from, from(message.from)},
                            Knot{message.to, to(message.to)}};
      const std::size_t first = message.direction == Direction::sent ? 0 : 1;
      if (ends[1 - first].y < ends[first].y && !graph.fitted[id].fit.rejected[i]) {
        found.push_back({id, i, nodes[first], nodes[1 - first], ends[first], ends[1 - first]});
      }
    }
  }
  return found;
}

/// The highest rising staircase that is at or below all the points.
Polyline staircase_under(std::vector<Knot> points) {
  std::ranges::sort(points, std::greater{},
                    [](Knot point) { return std::pair(point.x, ~point.y); });
  std::vector<Knot> knots{{moved(points[0].x, 2), infinitely_late}};
  for (const Knot point : points) {
    if (const Time level = knots.back().y; point.y < level) {
      knots.insert(knots.end(), {{moved(point.x, 1), level}, point});
    }
  }
  knots.push_back({moved(knots.back().x, -1), knots.back().y});
  std::ranges::reverse(knots);
  return Polyline(std::move(knots));
}

/// The lowest rising staircase that is at or above all the points.
Polyline staircase_over(std::vector<Knot> points) {
  const auto turn = [](std::vector<Knot> knots) {
    std::ranges::reverse(knots);
    for (Knot& knot : knots) {
      knot = {-knot.x, -knot.y};
    }
    return knots;
  };
  const Polyline turned = staircase_under(turn(std::move(points)));
  return Polyline(turn({turned.knots().begin(), turned.knots().end()}));
}

/// Moves the senders earlier, or the receivers later. False if none of them may move.
bool bend(Graph& graph, std::span<const Inversion> inversions, NodeId anchor, bool senders) {
  std::map<NodeId, std::vector<Knot>> demands;
  for (const Inversion& inversion : inversions) {
    if (senders) {
      demands[inversion.sender].push_back({inversion.sent.x, inversion.received.y});
    } else {
      demands[inversion.receiver].push_back({inversion.received.x, inversion.sent.y});
    }
  }
  demands.erase(anchor);
  for (auto& [node, points] : demands) {
    Polyline& estimate = graph.places[node].relation.estimate;
    estimate = senders ? lesser(estimate, staircase_under(std::move(points)))
                       : greater(estimate, staircase_over(std::move(points)));
  }
  return !demands.empty();
}

}  // namespace

void restore_causality(Graph& graph, const Cluster& cluster) {
  constexpr int most_rounds = 16;
  const auto reject = [&](const Inversion& inversion) {
    FittedLink& fitted = graph.fitted[inversion.link];
    fitted.fit.rejected[inversion.observation] = true;
    if (!fitted.on_path) {
      fitted.fit.remark(
          Severity::warning, "clock.acausal",
          fmt::format("a message between {} and {} arrives before it is sent, by "
                      "stronger evidence, and is rejected",
                      (*graph.catalog)[fitted.from].label, (*graph.catalog)[fitted.to].label));
    }
  };

  std::vector<Inversion> inversions = find_inversions(graph, cluster);
  std::erase_if(inversions, [&](const Inversion& inversion) {
    const Link& link = graph.links[inversion.link];
    const MemberId receiver = graph.node(link.to) == inversion.receiver ? link.to : link.from;
    const Time tick = (*graph.catalog)[receiver].nominal.duration(1);
    const bool impossible = inversion.sender == inversion.receiver ||
                            graph.places[inversion.sender].relation.lower(inversion.sent.x) >
                                graph.places[inversion.receiver].relation.upper(
                                    saturated(Int128{inversion.received.x} + tick));
    if (impossible) {
      reject(inversion);
    }
    return impossible;
  });
  for (const bool senders : {true, false}) {
    for (int round = 0; round < most_rounds && bend(graph, inversions, cluster.nodes[0], senders);
         ++round) {
      inversions = find_inversions(graph, cluster);
    }
  }
  std::ranges::for_each(inversions, reject);
}

}  // namespace tracebraid::clock
