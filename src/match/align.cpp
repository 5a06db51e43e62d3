#include "match/align.hpp"

#include "clock/report/explain.hpp"
#include "match/matcher.hpp"

namespace tracebraid::match {

Solution align(std::span<const std::unique_ptr<Source>> sources, const Options& options,
               Workers& workers, Diagnostics& diagnostics) {
  const Catalog catalog(sources, options);
  Links links(catalog);
  const Matcher matcher(catalog, options, links, workers, diagnostics);
  const Graph graph = place_clocks(catalog, links.all(), options);

  Solution solution{.report = explain(graph, diagnostics)};
  Alignment& alignment = solution.alignment;
  alignment.maps.resize(sources.size());
  for (const Member& member : catalog.members()) {
    alignment.maps[member.source].push_back(
        make_map(member.nominal, graph.places[member.node].relation));
    solution.recipes.push_back({member.nominal, graph.places[member.node].relation});
  }
  alignment.absolute = solution.report.absolute;
  alignment.reference_source = catalog.reference() ? catalog[*catalog.reference()].source : 0;
  matcher.conclude(graph, alignment, solution.report);
  return solution;
}

void check_rule(std::string_view text) { static_cast<void>(parse_request(text)); }

}  // namespace tracebraid::match
