// Finds rules in three steps, each of which would rather lose a rule than pass a wrong one.
//
// 1. Two columns that share values are paired. If they keep one rhythm, they are an echo.
// 2. An echo's direction comes from the events' names, or from its long tail, which is on the late
//    side, or from being half of a round trip.
// 3. Of the echoes between two clocks, the two that go opposite ways and lie closest together are
//    taken, if their fit contradicts nothing. An echo alone is taken only on the word of its names,
//    and so is a pulse.

#include "match/discovery/discover.hpp"

#include "match/discovery/echo.hpp"
#include "match/discovery/names.hpp"
#include "match/discovery/packet_sample.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

/// An echo, and its usual offset above that of the first echo of its two clocks.
struct RankedEcho : Echo {
  double level = 0;
};

/// An echo to take, and its way. That of a pulse is 0.
using Choice = std::pair<const Echo*, int>;

/// The echoes between two clocks.
class Dialogue {
public:
  void add(Echo echo) {
    if (echo.is_instant || echo.times.empty()) {
      (echo.is_instant ? pulses_ : tied_).push_back(std::move(echo));
      return;
    }
    const double level = echoes_.empty() ? 0 : echo.level_above(echoes_[0]);
    echoes_.push_back({std::move(echo), level});
  }

  /// The pulse with the most pairs. Of two with as many, the first has a key.
  [[nodiscard]] std::vector<Choice> choose_pulse() const {
    const auto best =
        std::ranges::max_element(pulses_, {}, [](const Echo& echo) { return echo.times.size(); });
    return best == pulses_.end() ? std::vector<Choice>() : std::vector<Choice>{{&*best, 0}};
  }

  [[nodiscard]] std::vector<Choice> choose_messages(const Catalog& catalog,
                                                    const Options& options) const {
    std::multimap<double, std::pair<const RankedEcho*, const RankedEcho*>> trips;
    for (const RankedEcho& out : echoes_) {
      for (const RankedEcho& back : echoes_) {
        if (can_be_opposite(out, back)) {
          trips.emplace(out.level - back.level, std::pair(&out, &back));
        }
      }
    }
    for (const auto& [width, trip] : trips) {
      if (fits(catalog, options, *trip.first, *trip.second)) {
        return {{trip.first, 1}, {trip.second, -1}};
      }
    }
    const RankedEcho* tightest = nullptr;
    for (const RankedEcho& echo : echoes_) {
      if (echo.named_way != 0 && tightest != nullptr && tightest->way != echo.way) {
        return {};  // Both ways are there by name, and they do not fit together.
      }
      if (echo.named_way != 0 &&
          (tightest == nullptr || echo.way * (echo.level - tightest->level) < 0)) {
        tightest = &echo;
      }
    }
    return tightest != nullptr ? std::vector<Choice>{{tightest, tightest->way}} : choose_tied();
  }

private:
  /// One for each way, which pairs nothing until the user has chosen an offset.
  [[nodiscard]] std::vector<Choice> choose_tied() const {
    std::vector<Choice> chosen;
    for (const int way : {1, -1}) {
      if (const auto echo = std::ranges::find(tied_, way, &Echo::way); echo != tied_.end()) {
        chosen.emplace_back(&*echo, way);
      }
    }
    return chosen;
  }

  [[nodiscard]] const RankedEcho* between(const Column& a, const Column& b) const {
    const auto found = std::ranges::find_if(echoes_, [&](const RankedEcho& echo) {
      return *echo.columns[0] == a && *echo.columns[1] == b;
    });
    return found == echoes_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool can_be_opposite(const RankedEcho& out, const RankedEcho& back) const {
    const auto role = [](const RankedEcho& echo, std::size_t end) {
      return role_in_name(echo.columns[end]->label());
    };
    const bool names_allow =
        role(out, 0) >= 0 && role(out, 1) <= 0 && role(back, 0) <= 0 && role(back, 1) >= 0;
    if (!names_allow || out.way < 0 || back.way > 0 || out.level <= back.level ||
        out.columns[0]->label() == back.columns[0]->label() ||
        out.columns[1]->label() == back.columns[1]->label()) {
      return false;
    }
    if (out.way != 0 && back.way != 0) {
      return true;
    }
    // In a round trip, the request also echoes in the reply's sending, and later than in its own
    // arrival; and so for the reply, backwards.
    const RankedEcho* sendings = between(*out.columns[0], *back.columns[1]);
    const RankedEcho* arrivals = between(*back.columns[0], *out.columns[1]);
    return sendings != nullptr && arrivals != nullptr &&
           (sendings->level > out.level) == (arrivals->level < back.level) &&
           (sendings->level > out.level || sendings->level < back.level);
  }

  static bool fits(const Catalog& catalog, const Options& options, const RankedEcho& out,
                   const RankedEcho& back) {
    std::vector<Observation> messages;
    for (const RankedEcho* echo : {&out, &back}) {
      for (const Knot pair : echo->times) {
        messages.push_back(
            {pair.x, pair.y, 0, echo == &out ? Direction::sent : Direction::received});
      }
    }
    FitSettings settings{catalog.describe(out.clocks[0]), catalog.describe(out.clocks[1])};
    settings.max_wander = options.max_wander.value_or(settings.max_wander);
    const Fit fit = fit_matched(messages, settings);
    const auto rejected =
        static_cast<double>(std::count(fit.rejected.begin(), fit.rejected.end(), true));
    // Wander can explain crossed limits away, so it is allowed only where the names agree.
    const bool is_named = out.named_way != 0 && back.named_way != 0;
    return !fit.failed &&
           rejected < threshold::most_rejected_share * static_cast<double>(messages.size()) &&
           (is_named || fit.wander <= settings.max_wander);
  }

  std::vector<RankedEcho> echoes_;
  std::vector<Echo> pulses_;
  std::vector<Echo> tied_;
};

Pattern pattern_of(const Catalog& catalog, const Column& column, bool with_source) {
  const std::string& source = catalog.sources()[column.source]->description.name;
  Pattern pattern{with_source ? source + "/" + column.event : column.event};
  if (!column.field.empty()) {
    pattern.keys.push_back(column.field);
  }
  if (!column.name.empty()) {
    pattern.conditions.push_back({"name", condition_value(column.name)});
  }
  return pattern;
}

/// Listens for echoes between the clocks of each pair of columns.
std::map<std::pair<NodeId, NodeId>, Dialogue> listen(
    const Catalog& catalog, std::span<const std::pair<Column, Column>> candidates,
    const std::shared_ptr<Spool>& spool, Workers& workers) {
  std::vector<Pattern> patterns;
  std::map<Column, std::size_t> places;
  for (const auto& [a, b] : candidates) {
    for (const Column* column : {&a, &b}) {
      if (places.try_emplace(*column, patterns.size()).second) {
        patterns.push_back(pattern_of(catalog, *column, true));
      }
    }
  }
  const Survey found = survey(catalog, patterns, {}, spool, workers);
  std::map<std::pair<NodeId, NodeId>, Dialogue> dialogues;
  for (const auto& [a, b] : candidates) {
    for (const auto& [one, its_events] : found.sightings[places[a]]) {
      for (const auto& [other, other_events] : found.sightings[places[b]]) {
        if (catalog[one].device != a.device || catalog[other].device != b.device) {
          continue;
        }
        if (std::optional<Echo> echo =
                find_echo(catalog, {&a, &b}, {one, &its_events}, {other, &other_events}, spool)) {
          dialogues[{catalog[one].node, catalog[other].node}].add(std::move(*echo));
        }
      }
    }
  }
  return dialogues;
}

Rule rule_of(const Catalog& catalog, Choice choice, bool with_sources) {
  const auto [echo, way] = choice;
  const Column& sender = *echo->columns[way < 0 ? 1 : 0];
  const Column& receiver = *echo->columns[way < 0 ? 0 : 1];
  return {pattern_of(catalog, sender, with_sources && !sender.is_typical),
          pattern_of(catalog, receiver, with_sources && !receiver.is_typical), way == 0};
}

}  // namespace

std::vector<Rule> discover_rules(const Catalog& catalog, const Options& options,
                                 const std::shared_ptr<Spool>& spool, Workers& workers) {
  std::vector<std::pair<Column, Column>> candidates = find_shared_values(catalog, workers);
  // Two captures are paired by whole packets, and never by one field.
  std::erase_if(candidates, [&](const auto& columns) {
    return is_capture(*catalog.sources()[columns.first.source]) &&
           is_capture(*catalog.sources()[columns.second.source]);
  });
  std::vector<Rule> rules;
  for (const auto& [nodes, dialogue] : listen(catalog, candidates, spool, workers)) {
    // One rule that serves both ways is a protocol, and needs no sources.
    const std::vector<Choice> chosen = dialogue.choose_messages(catalog, options);
    const bool is_general = chosen.size() == 2 && to_string(rule_of(catalog, chosen[0], false)) ==
                                                      to_string(rule_of(catalog, chosen[1], false));
    for (const Choice& choice : chosen) {
      rules.push_back(rule_of(catalog, choice, !is_general));
    }
    for (const Choice& choice : dialogue.choose_pulse()) {
      const Rule general = rule_of(catalog, choice, false);
      rules.push_back(rule_of(catalog, choice, general.left != general.right));
    }
  }
  return rules;
}

}  // namespace tracebraid::match
