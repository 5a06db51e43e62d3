#include "match/align.hpp"

#include "clock/report/explain.hpp"
#include "clock/report/story.hpp"
#include "match/messages.hpp"

namespace tracebraid::match {

Solution align(std::span<const std::unique_ptr<Source>> sources, const Options& options,
               Workers& workers, Diagnostics& diagnostics) {
  const auto spool = std::make_shared<Spool>();
  const Catalog catalog(sources, options);
  Links links(catalog, spool);
  Matcher matcher(catalog, options, links, spool, workers, diagnostics);
  Graph graph = place_clocks(catalog, links, options);

  Solution solution;
  Alignment& alignment = solution.alignment;
  Recipe recipe = recipe_of(graph);
  if (std::ranges::any_of(catalog.nodes(), [&](const Node& node) {
        return !node.members.empty() && graph.is_coarse(node.members[0]);
      })) {
    solution.assemble(recipe);
    anchor_coarse_events(matcher, graph, alignment, recipe);
  }
  solution.assemble(std::move(recipe));
  std::vector<ClockReport::Rule> rules = list_messages(matcher, graph, spool, alignment);

  alignment.story = tell_story(graph);
  solution.report = explain(graph, alignment.story, diagnostics);
  solution.report.rules = std::move(rules);
  alignment.absolute = solution.report.absolute;
  alignment.reference_source = catalog.reference() ? catalog[*catalog.reference()].source : 0;
  return solution;
}

void check_rule(std::string_view text) { static_cast<void>(parse_request(text)); }

}  // namespace tracebraid::match
