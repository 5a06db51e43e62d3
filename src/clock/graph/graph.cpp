#include "clock/graph/graph.hpp"

#include <fmt/core.h>

#include <numeric>
#include <set>

#include "clock/fit/statistics.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

class Placer {
public:
  Placer(const Catalog& catalog, const Links& evidence, const Options& options)
      : catalog_(catalog),
        graph_{&catalog,
               &evidence,
               evidence.all(),
               &options,
               std::vector<Place>(catalog.nodes().size()),
               std::vector<FittedLink>(evidence.all().size())},
        placed_(catalog.nodes().size()),
        links_at_(catalog.nodes().size()),
        costs_(catalog.nodes().size(), HUGE_VAL) {
    const std::span<const Link> links = graph_.links;
    for (LinkId id = 0; id < links.size(); ++id) {
      links_at_[graph_.node(links[id].from)].push_back(id);
      if (graph_.node(links[id].to) != graph_.node(links[id].from)) {
        links_at_[graph_.node(links[id].to)].push_back(id);
      }
    }
    for (const auto& [name, offset] : options.offsets) {
      offsets_[catalog.require_source(name, "--offset")] = offset.count();
    }
  }

  Graph run() && {
    if (!catalog_.reference()) {
      return std::move(graph_);
    }
    const MemberId reference = *catalog_.reference();
    const bool has_time = catalog_[reference].clock.unit != Clock::Unit::work;
    const auto offset = offsets_.find(catalog_[reference].source);
    reference_shift_ = offset == offsets_.end() ? 0 : offset->second;
    attach(grow(reference), {Relation::shift(reference_shift_, has_time ? 0 : no_bound),
                             Evidence::reference, reference});
    follow_offsets();
    follow_weak_evidence();
    for (const MemberId id : main_clocks_first()) {
      if (!is_placed(id)) {
        place_unrelated(id);
      }
    }
    return std::move(graph_);
  }

private:
  [[nodiscard]] bool is_placed(MemberId id) const { return placed_[graph_.node(id)]; }

  [[nodiscard]] std::vector<MemberId> main_clocks_first() const {
    std::vector<MemberId> order(catalog_.members().size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](MemberId id) {
      return std::pair(catalog_[id].source, catalog_.main_member(catalog_[id].source) != id);
    });
    return order;
  }

  /// Fits a link towards the node `near`, and returns what a hop over it costs.
  double fit_link(LinkId id, NodeId near) {
    constexpr double unbounded = 1e15;
    const Link& link = graph_.links[id];
    FittedLink& fitted = graph_.fitted[id];
    fitted.reversed = graph_.node(link.to) != near;
    fitted.from = fitted.reversed ? link.to : link.from;
    fitted.to = fitted.reversed ? link.from : link.to;
    if (graph_.node(fitted.from) == near) {
      fitted.fit = {.relation = Relation::shift(0, 0),
                    .rejected = std::vector<bool>(link.observations.size()),
                    .assumption = "both ends are on one clock"};
      return HUGE_VAL;
    }
    fitted.fit = graph_.fit(link, fitted.reversed);
    if (fitted.fit.failed) {
      fitted.fit.rejected.assign(link.observations.size(), true);
      fitted.fit.remarks.clear();
      fitted.fit.remark(
          Severity::warning, "clock.false_pairs",
          fmt::format("no steady clocks explain the {} pairs between {} and {}, so all "
                      "are rejected",
                      link.observations.size(), catalog_[fitted.from].label,
                      catalog_[fitted.to].label),
          "Check the rule's direction and keys. If sends are stamped late, end it with a negative "
          "'min'");
      return HUGE_VAL;
    }
    const std::optional<TimeSpan> span = catalog_.nodes()[graph_.node(fitted.from)].span;
    const std::int64_t bound = typical_bound(fitted.fit.relation, span.value_or(fitted.span(link)));
    return (bound == no_bound ? unbounded : static_cast<double>(bound)) +
           (fitted.fit.steps_back ? 64 * unbounded : 0);
  }

  /// Dijkstra's search from `anchor`, which leaves every node that it finds relative to that one.
  Cluster grow(MemberId anchor) {
    Cluster cluster;
    graph_.relation(anchor) = Relation::shift(0, 0);
    costs_[graph_.node(anchor)] = 0;
    std::set<std::pair<double, NodeId>> frontier{{0, graph_.node(anchor)}};
    while (!frontier.empty()) {
      const auto [cost, node] = frontier.extract(frontier.begin()).value();
      if (placed_[node]) {
        continue;
      }
      Place& place = graph_.places[node];
      if (place.link) {
        graph_.fitted[*place.link].on_path = true;
        place.relation =
            compose(graph_.relation(*place.onto), graph_.fitted[*place.link].fit.relation);
      }
      for (const LinkId id : links_at_[node]) {
        if (is_placed(graph_.links[id].from) || is_placed(graph_.links[id].to)) {
          continue;
        }
        cluster.links.push_back(id);
        const double total = cost + fit_link(id, node);
        const FittedLink& fitted = graph_.fitted[id];
        if (const NodeId far = graph_.node(fitted.from); total < costs_[far]) {
          costs_[far] = total;
          const bool snapshots = graph_.links[id].kind == Link::Kind::snapshots;
          graph_.places[far] = {
              .evidence = snapshots ? Evidence::snapshots : Evidence::matched_events,
              .via = fitted.from,
              .onto = fitted.to,
              .link = id};
          frontier.emplace(total, far);
        }
      }
      placed_[node] = true;
      cluster.nodes.push_back(node);
    }
    std::erase_if(cluster.links, [&](LinkId id) { return graph_.fitted[id].fit.failed; });
    close_cycles(graph_, cluster);
    restore_causality(graph_, cluster);
    return cluster;
  }

  /// Puts the cluster's anchor at `place`, and the rest with it.
  void attach(const Cluster& cluster, Place place) {
    place.group = place.evidence == Evidence::offset ? graph_.node(*catalog_.reference())
                  : place.evidence == Evidence::wall_clock
                      ? graph_.places[graph_.node(*place.onto)].group
                      : cluster.nodes[0];
    for (const NodeId node : cluster.nodes) {
      graph_.places[node].relation = compose(place.relation, graph_.places[node].relation);
      graph_.places[node].group = place.group;
    }
    const bool rounds = !place.relation.estimate.as_shift();
    graph_.places[cluster.nodes[0]] = std::move(place);
    if (rounds) {
      restore_causality(graph_, cluster);
    }
  }

  void follow_offsets() {
    std::set<std::uint32_t> used{catalog_[*catalog_.reference()].source};
    for (const MemberId id : main_clocks_first()) {
      const Member& member = catalog_[id];
      const auto offset = offsets_.find(member.source);
      if (offset != offsets_.end() && !is_placed(id) && !member.previous_epoch &&
          (member.has_events() || catalog_.main_member(member.source) == id)) {
        const Time distance = saturated(Int128{member.own_offset()} + offset->second);
        attach(grow(id), {Relation::shift(distance, no_bound), Evidence::offset, id});
        used.insert(member.source);
      }
    }
    for (const auto& [source, offset] : offsets_) {
      if (!used.contains(source)) {
        graph_.remarks.push_back(
            {.severity = Severity::note,
             .code = "clock.offset_overruled",
             .cause = fmt::format("stronger evidence than its --offset places {}",
                                  catalog_.sources()[source]->description.name)});
      }
    }
  }

  [[nodiscard]] bool is_wall_clock(MemberId id) const {
    return catalog_[id].clock.absolute && !catalog_[id].previous_epoch;
  }

  /// Two wall clocks of one boot of one machine differ only by how well each trace read it.
  [[nodiscard]] bool on_one_machine(MemberId a, MemberId b) const {
    const Clock& one = catalog_[a].clock;
    const Clock& other = catalog_[b].clock;
    return names_a_machine(one) && one.machine == other.machine &&
           (one.identity.empty() || other.identity.empty());
  }

  /// Places `id` by the best of the wall clocks `hubs`.
  void follow_wall_clock(MemberId id, std::span<const MemberId> hubs) {
    constexpr std::int64_t reading_error = 10'000;
    const MemberId hub = std::ranges::min(hubs, {}, [&](MemberId other) {
      const NodeId node = graph_.node(other);
      return std::tuple(!on_one_machine(id, other),
                        graph_.places[node].evidence == Evidence::wall_clock, costs_[node]);
    });
    const Time distance = saturated(Int128{catalog_[id].own_offset()} - catalog_[hub].own_offset());
    Relation relation =
        compose(graph_.relation(hub),
                Relation::shift(distance, on_one_machine(id, hub) ? reading_error : no_bound));
    // An offset for the reference moves it against the other sources, and not them with it.
    if (catalog_[hub].source == catalog_[*catalog_.reference()].source && reference_shift_ != 0) {
      relation = compose(Relation::shift(-reference_shift_, no_bound), relation);
    }
    attach(grow(id), {std::move(relation), Evidence::wall_clock, id, hub});
  }

  /// Places one of two epochs of a counter right beside the other, which has its place.
  void follow_epoch(MemberId earlier, MemberId later) {
    const Time end = catalog_.last_event(earlier).value_or(catalog_[earlier].nominal(Reading{}));
    const Time begin = catalog_.first_event(later).value_or(catalog_[later].nominal(Reading{}));
    const bool forward = is_placed(earlier);
    const Int128 distance = forward ? Int128{graph_.relation(earlier).estimate(end)} + 1 - begin
                                    : Int128{graph_.relation(later).estimate(begin)} - 1 - end;
    const MemberId id = forward ? later : earlier;
    attach(grow(id), {Relation::shift(saturated(distance), no_bound), Evidence::previous_epoch, id,
                      forward ? earlier : later});
  }

  bool follow_wall_clocks() {
    std::vector<MemberId> hubs;
    std::vector<MemberId> waiting;
    for (const MemberId id : main_clocks_first()) {
      const bool moved_by_user = graph_.places[graph_.node(id)].evidence == Evidence::offset;
      if (is_wall_clock(id) && !moved_by_user) {
        (is_placed(id) ? hubs : waiting).push_back(id);
      }
    }
    std::ranges::stable_sort(waiting, {}, [&](MemberId id) {
      return catalog_[id].clock.kind == Clock::Kind::kernel_coarse;
    });
    for (const MemberId id : waiting) {
      if (!hubs.empty() && !is_placed(id)) {
        follow_wall_clock(id, hubs);
      }
    }
    return !hubs.empty() && !waiting.empty();
  }

  bool follow_epochs() {
    bool progress = false;
    const auto count = static_cast<MemberId>(catalog_.members().size());
    for (MemberId step = 0; step < 2 * count; ++step) {
      const MemberId id = step < count ? step : 2 * count - 1 - step;  // Up, then down again.
      const std::optional<MemberId> previous = catalog_[id].previous_epoch;
      if (previous && is_placed(*previous) != is_placed(id) && (step >= count || !is_placed(id))) {
        follow_epoch(*previous, id);
        progress = true;
      }
    }
    return progress;
  }

  void follow_weak_evidence() {
    while (follow_wall_clocks() || follow_epochs()) {
    }
  }

  /// The earliest event of these nodes, as they are placed now.
  [[nodiscard]] std::optional<Time> start_of(std::span<const NodeId> nodes) const {
    std::optional<Time> start;
    for (const NodeId node : nodes) {
      const Polyline& estimate = graph_.places[node].relation.estimate;
      for (const MemberId id : catalog_.nodes()[node].members) {
        if (!catalog_[id].has_events() ||
            (start && estimate(catalog_[id].span().first) >= *start)) {
          continue;
        }
        if (const std::optional<Time> first = catalog_.first_event(id)) {
          start = std::min(start.value_or(end_of_time), estimate(*first));
        }
      }
    }
    return start;
  }

  [[nodiscard]] std::vector<NodeId> placed_nodes() const {
    std::vector<NodeId> nodes;
    for (NodeId node = 0; node < placed_.size(); ++node) {
      if (placed_[node]) {
        nodes.push_back(node);
      }
    }
    return nodes;
  }

  /// Places `id`, and all that hangs on it, so that their first event is the timeline's first.
  void place_unrelated(MemberId id) {
    const Cluster cluster = grow(id);
    attach(cluster, {Relation::shift(catalog_[id].own_offset(), no_bound), Evidence::none, id});
    const auto draws_others = [&](NodeId node) {
      return std::ranges::any_of(catalog_.nodes()[node].members, [&](MemberId member) {
        return is_wall_clock(member) || catalog_[member].has_events();
      });
    };
    if (std::ranges::none_of(cluster.nodes, draws_others)) {
      return;
    }
    std::vector<NodeId> others = placed_nodes();
    std::erase_if(others,
                  [&](NodeId node) { return graph_.places[node].group == cluster.nodes[0]; });
    follow_weak_evidence();
    std::vector<NodeId> own = placed_nodes();
    std::erase_if(own, [&](NodeId node) { return std::ranges::binary_search(others, node); });

    start_ = start_ ? start_ : start_of(others);
    const std::optional<Time> first = start_of(own);
    if (first && start_) {
      const Relation shift = Relation::shift(saturated(Int128{*start_} - *first), no_bound);
      for (const NodeId node : own) {
        graph_.places[node].relation = compose(shift, graph_.places[node].relation);
      }
    }
  }

  const Catalog& catalog_;
  Graph graph_;
  std::vector<bool> placed_;
  std::vector<std::vector<LinkId>> links_at_;
  std::vector<double> costs_;  // Of the way from each node to its cluster's anchor.
  std::map<std::uint32_t, Time> offsets_;
  Time reference_shift_ = 0;
  std::optional<Time> start_;
};

}  // namespace

bool Graph::is_coarse(MemberId id) const {
  return places[node(id)].evidence == Evidence::matched_events &&
         catalog->resolution(id) >= threshold::coarse_tick_ns;
}

Graph place_clocks(const Catalog& catalog, const Links& links, const Options& options) {
  return Placer(catalog, links, options).run();
}

}  // namespace tracebraid::clock
