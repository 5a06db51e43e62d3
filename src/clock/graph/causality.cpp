// A fitted curve can still show a message as received before it was sent: by rounding, by a tick
// that is longer than the latency, or next to a step. Such a sender's clock is held level just long
// enough, and where the sender cannot move, the receiver's jumps ahead. The limits stay as they
// are, so the bounds grow by the same amount. Events of a coarse clock are left for CoarseEvents,
// which can tell those of one reading apart.

#include <fmt/core.h>

#include <map>

#include "clock/graph/graph.hpp"

namespace tracebraid::clock {
namespace {

/// A message whose ends are in the wrong order on the timeline.
struct Inversion {
  LinkId link;
  std::size_t observation;
  MemberId sender;
  MemberId receiver;
  Knot sent;  ///< The time on its own clock, and on the timeline.
  Knot received;
  Time lead;  ///< How much earlier than its sending the rule lets it arrive.
};

/// True if the limits leave no room for the message to arrive after it is sent.
bool is_impossible(const Graph& graph, const Inversion& inversion) {
  const Time latest =
      graph.relation(inversion.receiver)
          .upper(moved(inversion.received.x, graph.catalog->resolution(inversion.receiver)));
  return graph.node(inversion.sender) == graph.node(inversion.receiver) ||
         graph.relation(inversion.sender).lower(inversion.sent.x) > Int128{latest} + inversion.lead;
}

void reject(Graph& graph, const Inversion& inversion) {
  FittedLink& fitted = graph.fitted[inversion.link];
  fitted.fit.rejected[inversion.observation] = true;
  if (!fitted.on_path) {
    fitted.fit.remark(
        Severity::warning, "clock.acausal",
        fmt::format("a message between {} and {} arrives before it is sent, by "
                    "stronger evidence, and is rejected",
                    (*graph.catalog)[fitted.from].label, (*graph.catalog)[fitted.to].label));
  }
}

/// Rejects the link's impossible messages, and adds those that bending must put right.
void add_inversions(Graph& graph, LinkId id, std::vector<Inversion>& found) {
  const Link& link = graph.links[id];
  const std::array clocks{link.from, link.to};
  const bool is_coarse = graph.is_coarse(link.from) || graph.is_coarse(link.to);
  const Polyline& from = graph.relation(link.from).estimate;
  const Polyline& to = graph.relation(link.to).estimate;
  for (auto message = link.observations.begin(); !message.done(); ++message) {
    const std::array ends{Knot{message->from, from(message->from)},
                          Knot{message->to, to(message->to)}};
    const std::size_t first = message->direction == Direction::sent ? 0 : 1;
    const Inversion inversion{id,
                              message.index(),
                              clocks[first],
                              clocks[1 - first],
                              ends[first],
                              ends[1 - first],
                              std::max<Time>(-message->margin, 0)};
    if (Int128{inversion.received.y} + inversion.lead >= inversion.sent.y ||
        graph.fitted[id].fit.rejected[message.index()]) {
      continue;
    }
    if (is_impossible(graph, inversion)) {
      reject(graph, inversion);
    } else if (!is_coarse) {
      found.push_back(inversion);
    }
  }
}

std::vector<Inversion> find_inversions(Graph& graph, const Cluster& cluster) {
  std::vector<Inversion> found;
  for (const LinkId id : cluster.links) {
    if (graph.links[id].kind == Link::Kind::messages) {
      add_inversions(graph, id, found);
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
      demands[graph.node(inversion.sender)].push_back(
          {inversion.sent.x, saturated(Int128{inversion.received.y} + inversion.lead)});
    } else {
      demands[graph.node(inversion.receiver)].push_back(
          {inversion.received.x, saturated(Int128{inversion.sent.y} - inversion.lead)});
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
  std::vector<Inversion> inversions = find_inversions(graph, cluster);
  for (const bool senders : {true, false}) {
    for (int round = 0; round < most_rounds && bend(graph, inversions, cluster.nodes[0], senders);
         ++round) {
      inversions = find_inversions(graph, cluster);
    }
  }
  for (const Inversion& inversion : inversions) {
    reject(graph, inversion);
  }
}

}  // namespace tracebraid::clock
