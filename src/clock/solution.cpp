#include "clock/solution.hpp"

#include "clock/graph/graph.hpp"
#include "clock/maps/tree.hpp"

namespace tracebraid::clock {

void Solution::assemble(Recipe parts) {
  recipe = std::make_shared<const Recipe>(std::move(parts));
  alignment.tree = make_tree(recipe);
  alignment.maps.clear();
  // Clocks that are one and read alike share their map.
  using Parts =
      std::tuple<Int128, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t, std::uint64_t>;
  std::map<std::pair<std::uint32_t, Parts>, std::shared_ptr<const ClockMap>> made;
  for (const std::vector<Recipe::Leaf>& leaves : recipe->leaves) {
    auto& maps = alignment.maps.emplace_back();
    for (const Recipe::Leaf& leaf : leaves) {
      Nominal nominal = leaf.nominal;
      std::shared_ptr<const ClockMap>& map = made[{leaf.branch, nominal.parts()}];
      map = map ? map : make_map(nominal, recipe->branches[leaf.branch].relation);
      maps.push_back(leaf.anchors.empty() ? map : make_anchored_map(map, leaf.tick, leaf.anchors));
    }
  }
}

Recipe recipe_of(const Graph& graph) {
  const Catalog& catalog = *graph.catalog;
  Recipe recipe;
  for (const Place& place : graph.places) {
    Recipe::Branch& branch = recipe.branches.emplace_back(Recipe::Branch{place.relation});
    if (place.link) {
      const Fit& fit = graph.fitted[*place.link].fit;
      branch.parent = graph.node(*place.onto);
      branch.hop = fit.relation;
      branch.smooth_spans = fit.smooth_spans;
      branch.tick = moved(0, catalog.resolution(place.via));
    }
  }
  recipe.leaves.resize(catalog.sources().size());
  for (const Member& member : catalog.members()) {
    recipe.leaves[member.source].push_back(
        {member.nominal, member.node, member.has_events(), member.tick()});
  }
  return recipe;
}

}  // namespace tracebraid::clock
