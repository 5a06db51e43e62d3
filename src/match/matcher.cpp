#include "match/matcher.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "clock/fit/piece.hpp"
#include "match/discovery/discover.hpp"

namespace tracebraid::match {
namespace {

/// The first x at which a rising `line` reaches `y`.
Time inverse_at(const Polyline& line, Time y) {
  Int128 low = infinitely_early;
  Int128 high = infinitely_late;
  while (low < high) {
    const Int128 middle = low + (high - low) / 2;
    if (line(saturated(middle)) < y) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return saturated(low);
}

std::uint64_t count_events(const Sightings& sightings) {
  std::uint64_t count = 0;
  for (const auto& [id, events] : sightings) {
    count += events.size();
  }
  return count;
}

/// How far a pair usually lies from the line through its neighbours, and how far apart pairs are.
struct Rhythm {
  double jitter = HUGE_VAL;
  double spacing = 0;
};

Rhythm rhythm_of(std::span<const Pair> pairs, std::span<const Sighting> left,
                 std::span<const Sighting> right) {
  constexpr std::size_t enough = 8;
  std::vector<double> jitters;
  std::vector<double> spacings;
  for (std::size_t i = 1; i + 1 < pairs.size(); i += pairs.size() / 4096 + 1) {
    const auto way_to = [&](Pair pair) {
      return Point{minus(left[pair.left].time, left[pairs[i - 1].left].time),
                   minus(right[pair.right].time, right[pairs[i - 1].right].time)};
    };
    const Point part = way_to(pairs[i]);
    if (const Point both = way_to(pairs[i + 1]); both.t > 0) {
      jitters.push_back(std::abs(part.v - both.v * part.t / both.t));
      spacings.push_back(std::abs(both.v) / 2);
    }
  }
  return jitters.size() < enough ? Rhythm{}
                                 : Rhythm{median(std::move(jitters)), median(std::move(spacings))};
}

}  // namespace

Matcher::Matcher(const Catalog& catalog, const Options& options, Links& links, Workers& workers,
                 Diagnostics& diagnostics)
    : catalog_(catalog), options_(options) {
  std::vector<Request> requests;
  for (const std::string& text : options.matches) {
    requests.push_back(parse_request(text));
  }
  if (requests.empty()) {
    return;
  }
  gather_rules(requests, workers);
  std::vector<Pattern> patterns;
  for (const Entry& entry : entries_) {
    patterns.insert(patterns.end(), {entry.rule.left, entry.rule.right});
  }
  survey_ = survey(catalog, patterns, workers);
  list_matches();
  workers.for_each(matches_.size(),
                   [&](std::size_t i, unsigned /*lane*/) { pair(matches_[i], {}); });
  drop_strangers();
  drop_needless_guesses();
  break_ties(links);
  comment(requests, diagnostics);
  add_to(links);
}

void Matcher::gather_rules(std::span<const Request> requests, Workers& workers) {
  const auto add = [&](const Rule& rule, std::size_t request) {
    const bool automatic = requests[request].automatic;
    const bool repeats = std::ranges::any_of(entries_, [&](const Entry& entry) {
      return entry.rule.left == rule.left && entry.rule.right == rule.right &&
             (automatic || to_string(entry.rule) == to_string(rule));
    });
    if (!repeats) {
      entries_.push_back({rule, request, automatic});
    }
  };
  // The user's own rules come first, so that they keep their margins.
  for (const bool automatic : {false, true}) {
    for (std::size_t i = 0; i < requests.size(); ++i) {
      if (requests[i].automatic != automatic) {
        continue;
      }
      std::vector<Rule> rules = requests[i].rules;
      if (automatic) {
        std::ranges::move(discover_rules(catalog_, options_, workers), std::back_inserter(rules));
      }
      for (const Rule& rule : rules) {
        add(rule, i);
      }
    }
  }
}

void Matcher::list_matches() {
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    const Rule& rule = entries_[entry].rule;
    const bool symmetric = rule.simultaneous && rule.left == rule.right;
    for (const auto& [from, left] : survey_.sightings[2 * entry]) {
      for (const auto& [to, right] : survey_.sightings[2 * entry + 1]) {
        if (catalog_[from].device != catalog_[to].device && (!symmetric || from < to)) {
          matches_.push_back({entry, from, to, left, right});
        }
      }
    }
  }
}

void Matcher::pair(Match& match, std::function<Time(Time)> hint) const {
  const double resolution =
      catalog_.describe(match.from).resolution + catalog_.describe(match.to).resolution;
  match.pairing = pair_up(match.left, match.right,
                          {resolution, entries_[match.entry].rule.broadcast, std::move(hint)});
}

// Devices that never talk can still count through the same keys. Then their pairs follow no rhythm,
// and another sender, whose pairs do, explains the arrivals.
void Matcher::drop_strangers() {
  std::vector<Rhythm> rhythms;
  rhythms.reserve(matches_.size());
  for (const Match& match : matches_) {
    rhythms.push_back(rhythm_of(match.pairing.pairs, match.left, match.right));
  }
  for (std::size_t i = 0; i < matches_.size(); ++i) {
    Match& match = matches_[i];
    const bool aimless = rhythms[i].spacing > 0 && 16 * rhythms[i].jitter > rhythms[i].spacing;
    if (entries_[match.entry].rule.simultaneous || !(aimless || match.pairing.tie)) {
      continue;
    }
    const double tick = catalog_.describe(match.from).resolution;
    std::vector<bool> explained(match.right.size());
    for (std::size_t other = 0; other < matches_.size(); ++other) {
      if (matches_[other].right.data() == match.right.data() &&
          30 * (rhythms[other].jitter + tick) < rhythms[i].jitter) {
        for (const Pair pair : matches_[other].pairing.pairs) {
          explained[pair.right] = true;
        }
      }
    }
    // A tie has no pairs, so it is judged by how many arrivals are left for it.
    const std::vector<Pair>& pairs = match.pairing.pairs;
    const auto is_own = [&](Pair pair) { return !explained[pair.right]; };
    if (match.pairing.tie ? 4 * std::count(explained.begin(), explained.end(), false) <
                                std::min(std::ssize(match.left), std::ssize(match.right))
                          : 4 * std::ranges::count_if(pairs, is_own) < std::ssize(pairs)) {
      match.pairing = {};
    }
  }
}

// What `auto` brings is wanted only where no earlier rule pairs events in that direction.
void Matcher::drop_needless_guesses() {
  std::map<std::pair<NodeId, NodeId>, std::size_t> first_entry;
  const auto ends_of = [&](const Match& match) {
    return std::pair(catalog_[match.from].node, catalog_[match.to].node);
  };
  for (const Match& match : matches_) {
    if (!match.pairing.pairs.empty()) {
      first_entry.emplace(ends_of(match), match.entry);
    }
  }
  std::erase_if(matches_, [&](const Match& match) {
    const auto first = first_entry.find(ends_of(match));
    return entries_[match.entry].automatic && first != first_entry.end() &&
           first->second < match.entry;
  });
}

// All other evidence, the user's offsets among it, may say roughly where two clocks lie.
void Matcher::break_ties(const Links& links) {
  if (std::ranges::none_of(matches_,
                           [](const Match& match) { return match.pairing.tie.has_value(); })) {
    return;
  }
  Links known = links;
  add_to(known);
  const Graph graph = place_clocks(catalog_, known.all(), options_);
  const auto by_wall_clock = [&](MemberId id) {
    const Place* place = &graph.places[graph.node(id)];
    for (; place->link; place = &graph.places[graph.node(*place->onto)]) {
    }
    return place->evidence == Evidence::wall_clock;
  };
  for (Match& match : matches_) {
    const Place& from = graph.places[graph.node(match.from)];
    const Place& to = graph.places[graph.node(match.to)];
    // Wall clocks can be off by any amount, and to follow them would be to guess.
    if (match.pairing.tie && from.group == to.group && !by_wall_clock(match.from) &&
        !by_wall_clock(match.to)) {
      pair(match,
           [&](Time x) { return inverse_at(to.relation.estimate, from.relation.estimate(x)); });
    }
  }
}

void Matcher::add_to(Links& links) {
  for (Match& match : matches_) {
    if (match.pairing.pairs.empty()) {
      continue;
    }
    const Rule& rule = entries_[match.entry].rule;
    match.link = links.between(match.from, match.to,
                               rule.simultaneous ? Link::Kind::pulses : Link::Kind::messages);
    match.first_observation = links.all()[match.link].observations.size();
    const auto add = [&](Pair pair, bool discard) {
      const Sighting& left = match.left[pair.left];
      const Sighting& right = match.right[pair.right];

      links.add(
          match.link, match.from,
          {left.time, right.time, rule.margin,
           rule.simultaneous ? Direction::simultaneous : Direction::sent, left.doubt, right.doubt},
          discard);
    };
    for (const Pair pair : match.pairing.pairs) {
      add(pair, false);
    }
    for (const Pair pair : match.pairing.doubles) {
      add(pair, true);
    }
  }
}

bool Matcher::found_any(std::size_t entry) const {
  return std::ranges::any_of(matches_, [&](const Match& match) {
    return match.entry == entry && (!match.pairing.pairs.empty() || match.pairing.tie);
  });
}

void Matcher::require_pairs(const Request& request, std::size_t index) const {
  std::vector<std::string> reasons;
  bool names_exist = false;
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    const Rule& rule = entries_[entry].rule;
    if (entries_[entry].request != index) {
      continue;
    }
    if (found_any(entry)) {
      return;
    }
    const std::uint64_t lefts = count_events(survey_.sightings[2 * entry]);
    const std::uint64_t rights = count_events(survey_.sightings[2 * entry + 1]);
    if (lefts == 0 || rights == 0) {
      reasons.push_back(explain_absence(catalog_, survey_, lefts == 0 ? rule.left : rule.right));
    } else {
      names_exist = true;
      reasons.push_back(
          fmt::format("none of the {} {} has the key of any of the {} {} on another source", lefts,
                      to_string(rule.left), rights, to_string(rule.right)));
    }
  }
  if (reasons.empty()) {
    return;  // It repeats an earlier request.
  }
  const std::string message =
      printable(fmt::format("--match '{}' matches nothing: {}", request.text, join(reasons, "; ")));
  if (names_exist) {
    throw Error(message);
  }
  throw UsageError(message);
}

void Matcher::comment(std::span<const Request> requests, Diagnostics& diagnostics) const {
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].automatic) {
      require_pairs(requests[i], i);
    }
  }
  std::vector<std::string> found;
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    if (entries_[entry].automatic && found_any(entry)) {
      found.push_back(fmt::format("--match '{}'", to_string(entries_[entry].rule)));
    }
  }
  if (!found.empty()) {
    diagnostics.report({.severity = Severity::note,
                        .code = "clock.auto",
                        .cause = "--match auto took " + join(found, " ")});
  } else if (std::ranges::any_of(requests, &Request::automatic)) {
    diagnostics.report({.code = "clock.auto_found_none",
                        .cause = "--match auto found no rule that the events prove",
                        .advice = "Name the events, as in --match 'send(id) -> receive(id)'"});
  }
  for (const Match& match : matches_) {
    if (match.pairing.tie) {
      const double spacing = *match.pairing.tie;
      diagnostics.report(
          {.code = "clock.ambiguous_pairs",
           .cause =
               fmt::format("the keys of '{}' repeat so evenly from {} to {} that offsets {} apart "
                           "fit alike, and none is taken",
                           to_string(entries_[match.entry].rule), catalog_[match.from].label,
                           catalog_[match.to].label, in_words(spacing)),
           .advice = fmt::format("Give a rough --offset SOURCE=DURATION, right to within {}",
                                 in_words(spacing / 2))});
    }
  }
}

// Where a relay passes a key on, the arrival pairs with the first sender too. That is true as
// evidence, but it is no message.
std::vector<Time> Matcher::latest_sendings(const Graph& graph, const Match& arrivals) const {
  std::vector<const Match*> rivals;
  for (const Match& match : matches_) {
    if (match.right.data() == arrivals.right.data() && !match.pairing.pairs.empty()) {
      rivals.push_back(&match);
    }
  }
  if (rivals.size() < 2 || entries_[arrivals.entry].rule.simultaneous) {
    return {};
  }
  std::vector<Time> latest(arrivals.right.size(), no_time);
  for (const Match* match : rivals) {
    const Polyline& estimate = graph.relation(match->from).estimate;
    for (std::size_t i = 0; i < match->pairing.pairs.size(); ++i) {
      const Pair pair = match->pairing.pairs[i];
      if (!graph.fitted[match->link].fit.rejected[match->first_observation + i]) {
        latest[pair.right] = std::max(latest[pair.right], estimate(match->left[pair.left].time));
      }
    }
  }
  return latest;
}

void Matcher::add_messages(const Graph& graph, const Match& match, std::uint32_t rule,
                           std::vector<Message>& messages, ClockReport::Rule& summary) const {
  const auto end_of = [&](MemberId id, const Sighting& event) {
    return MessageEnd{event.type, event.reading, catalog_[id].index, catalog_[id].source,
                      event.stream};
  };
  const std::vector<Time> latest = latest_sendings(graph, match);
  summary.rejected_pairs += match.pairing.doubles.size();
  for (std::size_t i = 0; i < match.pairing.pairs.size(); ++i) {
    const Pair pair = match.pairing.pairs[i];
    const Sighting& sent = match.left[pair.left];
    if (graph.fitted[match.link].fit.rejected[match.first_observation + i]) {
      ++summary.rejected_pairs;
    } else if (latest.empty() ||
               graph.relation(match.from).estimate(sent.time) == latest[pair.right]) {
      ++summary.pairs;
      messages.push_back(
          {end_of(match.from, sent), end_of(match.to, match.right[pair.right]), rule});
    }
  }
}

void Matcher::conclude(const Graph& graph, Alignment& alignment, ClockReport& report) const {
  std::size_t total = 0;
  for (const Match& match : matches_) {
    total += match.pairing.pairs.size();
  }
  std::vector<Message> messages;
  messages.reserve(total);
  for (std::size_t entry = 0; entry < entries_.size(); ++entry) {
    if (!found_any(entry)) {
      continue;
    }
    const Rule& rule = entries_[entry].rule;
    ClockReport::Rule summary{to_string(rule), entries_[entry].automatic};
    for (const Match& match : matches_) {
      if (match.entry == entry && !match.pairing.pairs.empty()) {
        add_messages(graph, match, static_cast<std::uint32_t>(alignment.rules.size()), messages,
                     summary);
      }
    }
    const std::uint64_t events =
        count_events(survey_.sightings[2 * entry]) +
        (rule.left == rule.right ? 0 : count_events(survey_.sightings[2 * entry + 1]));
    summary.unpaired_events = events - std::min(events, 2 * summary.pairs);
    alignment.rules.push_back({summary.text, rule.simultaneous});
    report.rules.push_back(std::move(summary));
  }
  std::ranges::stable_sort(
      messages, {}, [&](const Message& message) { return alignment.place(message.from).time; });
  alignment.messages = Messages(std::move(messages));
}

}  // namespace tracebraid::match
