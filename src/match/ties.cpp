#include "match/ties.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "clock/fit/piece.hpp"

namespace tracebraid::match {
namespace {

bool is_by_wall_clock(const Graph& graph, MemberId id) {
  const Place* place = &graph.places[graph.node(id)];
  while (place->link) {
    place = &graph.places[graph.node(*place->onto)];
  }
  return place->evidence == Evidence::wall_clock;
}

/// To a microsecond, as `--offset` takes it.
std::string offset_text(Time offset) {
  const std::int64_t microseconds = std::abs(offset / 1000);
  return fmt::format("{}{}.{:06}s", offset < 0 ? '-' : '+', microseconds / 1'000'000,
                     microseconds % 1'000'000);
}

}  // namespace

std::function<Time(Time)> hint_for(const Graph& graph, const Match& match) {
  const Place& from = graph.places[graph.node(match.left.clock)];
  const Place& to = graph.places[graph.node(match.right.clock)];
  // Wall clocks can be off by any amount, and to follow them would be to guess.
  if (from.group != to.group || is_by_wall_clock(graph, match.left.clock) ||
      is_by_wall_clock(graph, match.right.clock)) {
    return {};
  }
  return [&](Time x) { return first_reaching(to.relation.estimate, from.relation.estimate(x)); };
}

Problem tie_warning(const Graph& graph, const Match& match, const Rule& rule) {
  constexpr std::size_t most_shown = 24;
  const Catalog& catalog = *graph.catalog;
  const Tie& tie = *match.pairing.tie;
  const std::string clocks = fmt::format("from {} to {}", catalog[match.left.clock].label,
                                         catalog[match.right.clock].label);
  if (!tie.is_calm) {
    return {
        .code = "clock.ambiguous_pairs",
        .cause = fmt::format("the keys of '{}' repeat, and no offset {} fits them clearly better "
                             "than another, so none is taken",
                             to_string(rule), clocks),
        .advice = "Check the rule, or give a rough --offset SOURCE=DURATION"};
  }

  const bool moves_left =
      graph.places[graph.node(match.right.clock)].group == graph.node(*catalog.reference()) &&
      !is_by_wall_clock(graph, match.right.clock);
  const Member& loose = catalog[moves_left ? match.left.clock : match.right.clock];
  const Polyline& fixed =
      graph.relation(moves_left ? match.right.clock : match.left.clock).estimate;
  // Those in the middle let the traces overlap the most.
  const std::size_t count = std::min(tie.rivals.size(), most_shown);
  std::vector<std::string> options;
  for (const Knot rival : std::span(tie.rivals).subspan((tie.rivals.size() - count) / 2, count)) {
    const Int128 offset = Int128{fixed(moves_left ? rival.y : rival.x)} -
                          (moves_left ? rival.x : rival.y) - loose.own_offset();
    options.push_back(fmt::format("--offset {}={}",
                                  catalog.sources()[loose.source]->description.name,
                                  offset_text(saturated(offset))));
  }
  return {.code = "clock.ambiguous_pairs",
          .cause = fmt::format("the keys of '{}' repeat so evenly {} that offsets {} apart fit "
                               "alike, and none is taken",
                               to_string(rule), clocks, in_words(tie.spacing)),
          .advice =
              fmt::format("Give a rough --offset, right to within {}. These fit{}: {}",
                          in_words(tie.spacing / 2),
                          count < tie.rivals.size() ? ", among others" : "", join(options, ", "))};
}

}  // namespace tracebraid::match
