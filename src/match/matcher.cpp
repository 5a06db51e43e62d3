#include "match/matcher.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "match/discovery/discover.hpp"
#include "match/discovery/packets.hpp"
#include "match/survey/announcements.hpp"
#include "match/ties.hpp"

namespace tracebraid::match {

Matcher::Matcher(const Catalog& catalog, const Options& options, Links& links,
                 std::shared_ptr<Spool> spool, Workers& workers, Diagnostics& diagnostics)
    : catalog_(catalog), options_(options), spool_(std::move(spool)) {
  std::vector<Request> requests;
  for (const std::string& text : options.matches) {
    requests.push_back(parse_request(text));
  }
  if (requests.empty()) {
    return;
  }
  gather_rules(requests, workers);
  find_events(links, workers);
  workers.for_each(matches_.size(),
                   [&](std::size_t i, unsigned /*lane*/) { pair(matches_[i], {}); });
  for (const std::vector<Match*>& rivals : by_receiver(matches_)) {
    if (!entries_[rivals[0]->entry].rule.simultaneous) {
      drop_strangers(catalog, rivals, spool_);
    }
  }
  drop_needless_guesses();
  for (const Match& match : matches_) {
    entries_[match.entry].found_any = true;
  }
  for (std::size_t i = 0; i < requests.size(); ++i) {
    if (!requests[i].automatic) {
      require_pairs(requests[i], i);
    }
  }
  if (std::ranges::any_of(requests, &Request::automatic)) {
    report_automatic_rules(diagnostics);
  }
  break_ties(links, diagnostics);
  std::erase_if(matches_, [](const Match& match) { return match.pairing.pairs.empty(); });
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
      std::ranges::move(rules_for_captures(catalog_, requests[i], workers),
                        std::back_inserter(rules));
      if (automatic) {
        std::ranges::move(discover_rules(catalog_, options_, spool_, workers),
                          std::back_inserter(rules));
      }
      for (const Rule& rule : rules) {
        add(rule, i);
      }
    }
  }
}

void Matcher::find_events(Links& links, Workers& workers) {
  std::vector<Pattern> patterns;
  for (const Entry& entry : entries_) {
    patterns.insert(patterns.end(), {entry.rule.left, entry.rule.right});
  }
  survey_ = survey(catalog_, patterns, announcement_patterns(), spool_, workers);
  add_announcements(catalog_, std::span(survey_.sightings).subspan(patterns.size()), links);
  for (std::size_t i = 0; i < patterns.size(); ++i) {
    for (const auto& [id, events] : survey_.sightings[i]) {
      entries_[i / 2].events[i % 2] += events.size();
    }
  }
  for (std::size_t i = 0; i < entries_.size(); ++i) {
    for (const auto& [left, right] : find_partners(
             catalog_, survey_.sightings[2 * i], survey_.sightings[2 * i + 1], entries_[i].rule)) {
      matches_.push_back({i, left, right, Pairing(spool_)});
    }
  }
}

void Matcher::pair(Match& match, std::function<Time(Time)> hint) const {
  match.pairing = pair_up(catalog_, match.left, match.right, entries_[match.entry].rule, spool_,
                          std::move(hint));
}

// What `auto` or a fallback brings is wanted only where no earlier rule pairs events in that way.
// A rule that is then left with some of its sources names them, so that it stays true to its text.
void Matcher::drop_needless_guesses() {
  std::erase_if(matches_, [](const Match& match) { return !match.found_any(); });
  std::map<std::tuple<NodeId, NodeId, bool>, std::size_t> first_entry;
  const auto ends_of = [&](const Match& match) {
    return std::tuple(catalog_[match.left.clock].node, catalog_[match.right.clock].node,
                      entries_[match.entry].rule.simultaneous);
  };
  for (const Match& match : matches_) {
    if (!match.pairing.pairs.empty()) {
      first_entry.emplace(ends_of(match), match.entry);
    }
  }
  std::vector<bool> has_lost(entries_.size());
  std::erase_if(matches_, [&](const Match& match) {
    const Entry& entry = entries_[match.entry];
    const auto first = first_entry.find(ends_of(match));
    const bool is_needless = (entry.automatic || entry.rule.fallback) &&
                             first != first_entry.end() && first->second < match.entry &&
                             !(entry.rule.is_joint && entries_[first->second].rule.is_joint);
    has_lost[match.entry] = has_lost[match.entry] || is_needless;
    return is_needless;
  });
  std::map<std::string, std::size_t> narrowed;
  for (Match& match : matches_) {
    if (has_lost[match.entry]) {
      narrow_to_sources(match, narrowed);
    }
  }
}

void Matcher::narrow_to_sources(Match& match, std::map<std::string, std::size_t>& narrowed) {
  Entry entry = entries_[match.entry];
  for (const auto& [pattern, side] :
       {std::pair(&entry.rule.left, match.left), {&entry.rule.right, match.right}}) {
    if (!source_of(catalog_.sources(), *pattern)) {
      pattern->event.insert(
          0, catalog_.sources()[catalog_[side.clock].source]->description.name + "/");
    }
  }
  const auto [place, is_new] = narrowed.try_emplace(to_string(entry.rule), entries_.size());
  if (is_new) {
    entry.events = {match.left.events->size(), match.right.events->size()};
    entries_.push_back(std::move(entry));
  }
  match.entry = place->second;
}

// All other evidence, the user's offsets among it, may say roughly where two clocks lie.
void Matcher::break_ties(const Links& links, Diagnostics& diagnostics) {
  if (std::ranges::none_of(matches_,
                           [](const Match& match) { return match.pairing.tie.has_value(); })) {
    return;
  }
  Links known = links;
  add_to(known);
  const Graph graph = place_clocks(catalog_, known, options_);
  std::set<std::pair<MemberId, MemberId>> warned;
  for (Match& match : matches_) {
    if (!match.pairing.tie) {
      continue;
    }
    if (std::function<Time(Time)> hint = hint_for(graph, match)) {
      pair(match, std::move(hint));
    } else if (warned.insert(std::minmax(match.left.clock, match.right.clock)).second) {
      diagnostics.report(tie_warning(graph, match, entries_[match.entry].rule));
    }
  }
}

void Matcher::add_to(Links& links) {
  for (Match& match : matches_) {
    const Pairing& pairing = match.pairing;
    if (pairing.pairs.empty()) {
      continue;
    }
    const Rule& rule = entries_[match.entry].rule;
    match.link = links.between(match.left.clock, match.right.clock,
                               rule.simultaneous ? Link::Kind::pulses : Link::Kind::messages);
    match.first_observation = links.all()[match.link].observations.size();
    for (const Tape<Pair>* pairs : {&pairing.pairs, &pairing.doubles}) {
      for (const Pair& pair : *pairs) {
        links.add(match.link, match.left.clock, observation_of(catalog_, match, rule, pair),
                  pairs == &pairing.doubles);
      }
    }
    links.close(match.link, pairing.lost_before, pairing.lost_after);
  }
}

void Matcher::require_pairs(const Request& request, std::size_t index) const {
  const auto is_its = [&](const Entry& entry) { return entry.request == index; };
  // With no entry, it repeats an earlier request.
  if (std::ranges::none_of(entries_, is_its) ||
      std::ranges::any_of(entries_,
                          [&](const Entry& entry) { return is_its(entry) && entry.found_any; })) {
    return;
  }
  std::vector<std::string> reasons;
  bool names_exist = false;
  for (const Entry& entry : entries_) {
    const Rule& rule = entry.rule;
    const auto [lefts, rights] = entry.events;
    if (is_its(entry) && (lefts == 0 || rights == 0)) {
      const Pattern& absent = lefts == 0 ? rule.left : rule.right;
      reasons.push_back(
          explain_misfit(catalog_.sources(), survey_.known, absent)
              .value_or(
                  fmt::format("no '{}' has both its keys and a time with a bound", absent.event)));
    } else if (is_its(entry)) {
      names_exist = true;
      reasons.push_back(
          fmt::format("none of the {} {} has the key of any of the {} {} on another source", lefts,
                      to_string(rule.left), rights, to_string(rule.right)));
    }
  }
  const std::string message =
      printable(fmt::format("--match '{}' matches nothing: {}", request.text, join(reasons, "; ")));
  if (names_exist) {
    throw Error(message);
  }
  throw UsageError(message);
}

void Matcher::report_automatic_rules(Diagnostics& diagnostics) const {
  std::vector<std::string> found;
  for (const Entry& entry : entries_) {
    if (entry.automatic && entry.found_any) {
      found.push_back(fmt::format("--match '{}'", to_string(entry.rule)));
    }
  }
  if (!found.empty()) {
    diagnostics.report({.severity = Severity::note,
                        .code = "clock.auto",
                        .cause = "--match auto took " + join(found, " ")});
  } else {
    diagnostics.report({.code = "clock.auto_found_none",
                        .cause = "--match auto found no rule that the events prove",
                        .advice = "Name the events, as in --match 'send(id) -> receive(id)'"});
  }
}

Observation observation_of(const Catalog& catalog, const Match& match, const Rule& rule,
                           const Pair& pair) {
  const auto doubt_of = [&](MemberId clock, const Sighting& event) {
    return static_cast<std::uint32_t>(catalog[clock].nominal.duration(event.doubt));
  };
  return {catalog[match.left.clock].nominal(pair.left.reading),
          catalog[match.right.clock].nominal(pair.right.reading),
          rule.margin,
          rule.simultaneous ? Direction::simultaneous : Direction::sent,
          doubt_of(match.left.clock, pair.left),
          doubt_of(match.right.clock, pair.right),
          rule.longest};
}

}  // namespace tracebraid::match
