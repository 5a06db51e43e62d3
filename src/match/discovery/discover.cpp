// Finds rules in three steps, each of which would rather lose a rule than pass a wrong one.
//
// 1. Two columns that share values are paired. The pairs are an echo only if they reproduce the
//    irregular rhythm of the events: two unrelated counters share values, but not that.
// 2. An echo's direction comes from the events' names, or from its long tail, which is on the late
//    side, or from being half of a round trip.
// 3. Of the echoes between two clocks, the two that go opposite ways and lie closest together are
//    taken, if their fit contradicts nothing. An echo alone is taken only on the word of its names.

#include "match/discovery/discover.hpp"

#include <cctype>

#include "base/text.hpp"
#include "clock/fit/statistics.hpp"
#include "match/pairing/pairing.hpp"

namespace tracebraid::match {
namespace {

/// Events of clock `a` that recur on clock `b`, or the other way round.
struct Echo {
  std::array<const Column*, 2> columns;
  std::array<MemberId, 2> clocks;
  std::vector<Knot> times;  ///< On `a` and on `b`, in order of the first.
  int named_way = 0;        ///< 1 from `a` to `b`, -1 from `b` to `a`, 0 if unknown.
  int way = 0;
  double level = 0;  ///< Its usual offset, above that of the first echo of the two clocks.
};

std::vector<Point> offsets_of(std::span<const Knot> times, Knot origin) {
  std::vector<Point> points;
  for (std::size_t i = 0; i < times.size(); i += times.size() / 65536 + 1) {
    const double t = minus(times[i].x, origin.x);
    points.push_back({t, minus(times[i].y, origin.y) - t});
  }
  return points;
}

std::vector<double> heights_above(const Trend& trend, std::span<const Point> points) {
  std::vector<double> heights;
  for (const Point point : points) {
    heights.push_back(point.v - trend(point.t));
  }
  return heights;
}

/// 1 for a name that speaks of sending, -1 of receiving, and 0 of neither or both.
int role_in_name(std::string_view name) {
  constexpr std::string_view sending[] = {"send",    "sent", "tx",    "transmit", "xmit",
                                          "publish", "pub",  "write", "emit"};
  constexpr std::string_view receiving[] = {"recv", "receive", "received", "rcv",
                                            "rx",   "take",    "read"};
  std::string words;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const auto letter = static_cast<unsigned char>(name[i]);
    if (i > 0 && std::isupper(letter) != 0 &&
        std::islower(static_cast<unsigned char>(name[i - 1])) != 0) {
      words += ' ';
    }
    words += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
  }
  const std::vector<std::string_view> parts = split(words, ' ');
  return int{std::ranges::find_first_of(parts, sending) != parts.end()} -
         int{std::ranges::find_first_of(parts, receiving) != parts.end()};
}

/// 1 if the long tail is clearly above, -1 if below, and 0 if neither.
int tail_of(std::vector<double> heights) {
  const double middle = quantile(heights, 0.5);
  const double above = quantile(heights, 0.95) - middle;
  const double below = middle - quantile(heights, 0.05);
  const double clearly = 1.2 + 8 / std::sqrt(static_cast<double>(heights.size()));
  return int{above > clearly * below} - int{below > clearly * above};
}

bool keeps_rhythm(std::span<const Knot> times, double rate) {
  std::vector<double> irregularities;
  std::vector<double> mismatches;
  // Events that come faster than the latency varies are compared a few apart.
  for (const std::size_t lag : {std::size_t{1}, std::size_t{16}}) {
    irregularities.clear();
    mismatches.clear();
    for (std::size_t i = 2 * lag; i < times.size(); i += times.size() / 4096 + 1) {
      const double pause = minus(times[i].x, times[i - lag].x) * rate;
      irregularities.push_back(
          std::abs(pause - minus(times[i - lag].x, times[i - 2 * lag].x) * rate));
      mismatches.push_back(std::abs(pause - minus(times[i].y, times[i - lag].y)));
    }
    if (irregularities.size() >= 14 && 8 * (median(mismatches) + 1) < median(irregularities)) {
      return true;
    }
  }
  return false;
}

/// True for a key such as a count of timer ticks. Events with equal counts have the same rhythm on
/// any two machines, because the counts make it.
bool counts_time(std::span<const Pair> pairs, std::span<const Sighting> events,
                 std::uint32_t Pair::*side) {
  // Timestamps that are this far apart do not agree by chance.
  constexpr double sparse = 1000;
  std::vector<Point> moves;
  std::vector<double> rates;
  std::vector<double> steps;
  for (std::size_t i = 1; i < pairs.size(); i += pairs.size() / 4096 + 1) {
    const Sighting& before = events[pairs[i - 1].*side];
    const Sighting& event = events[pairs[i].*side];
    const auto step = static_cast<double>(static_cast<std::int64_t>(event.key - before.key));
    moves.push_back({minus(event.time, before.time), step});
    rates.push_back(step == 0 ? 0 : moves.back().t / step);
    steps.push_back(std::abs(step));
  }
  const double rate = median(rates);
  const auto is_foretold = [rate](Point move) {
    return std::abs(move.t - move.v * rate) < 0.05 * std::abs(move.t);
  };
  const auto skips = [](Point move) { return move.v != 1; };
  // A sequence number that goes up by one on a timer is no count of time, and skips few values.
  return median(steps) < sparse && 10 * std::ranges::count_if(moves, skips) > std::ssize(moves) &&
         3 * std::ranges::count_if(moves, is_foretold) > std::ssize(moves);
}

/// True if the pairs hold a good part of the events that one side has during them.
bool pairs_enough(std::span<const Knot> times, std::span<const Sighting> a,
                  std::span<const Sighting> b) {
  const auto count_within = [](std::span<const Sighting> events, TimeSpan span) {
    return std::ranges::count_if(
        events, [span](const Sighting& event) { return span.contains(event.time); });
  };
  return 4 * std::ssize(times) >= std::min(count_within(a, {times.front().x, times.back().x}),
                                           count_within(b, {times.front().y, times.back().y}));
}

std::optional<Echo> find_echo(const Catalog& catalog, Echo echo, std::span<const Sighting> a,
                              std::span<const Sighting> b) {
  const double resolution =
      catalog.describe(echo.clocks[0]).resolution + catalog.describe(echo.clocks[1]).resolution;
  const std::vector<Pair> pairs = pair_up(a, b, {resolution}).pairs;
  for (const Pair pair : pairs) {
    echo.times.push_back({a[pair.left].time, b[pair.right].time});
  }
  if (echo.times.empty() || !pairs_enough(echo.times, a, b)) {
    return std::nullopt;
  }
  const std::vector<Point> points = offsets_of(echo.times, echo.times[0]);
  if (!keeps_rhythm(echo.times, 1 + robust_slope(points)) || counts_time(pairs, a, &Pair::left) ||
      counts_time(pairs, b, &Pair::right)) {
    return std::nullopt;
  }
  const int tail = tail_of(heights_above(Trend(points), points));
  const int role = role_in_name(echo.columns[0]->event);
  echo.named_way = role == -role_in_name(echo.columns[1]->event) ? role : 0;
  echo.way = echo.named_way != 0 ? echo.named_way : tail;
  return echo.named_way * tail < 0 ? std::nullopt : std::optional(std::move(echo));
}

/// The echoes between two clocks.
class Dialogue {
public:
  void add(Echo echo) {
    const std::span<const Knot> first = echoes_.empty() ? echo.times : echoes_[0].times;
    const Trend trend(offsets_of(first, first[0]));
    echo.level = median(heights_above(trend, offsets_of(echo.times, first[0])));
    echoes_.push_back(std::move(echo));
  }

  /// The echoes to take, each with its way.
  [[nodiscard]] std::vector<std::pair<const Echo*, int>> choose(const Catalog& catalog,
                                                                const Options& options) const {
    std::multimap<double, std::pair<const Echo*, const Echo*>> trips;
    for (const Echo& out : echoes_) {
      for (const Echo& back : echoes_) {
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
    const Echo* tightest = nullptr;
    for (const Echo& echo : echoes_) {
      if (echo.named_way != 0 && tightest != nullptr && tightest->way != echo.way) {
        return {};  // Both ways are there by name, and they do not fit together.
      }
      if (echo.named_way != 0 &&
          (tightest == nullptr || echo.way * (echo.level - tightest->level) < 0)) {
        tightest = &echo;
      }
    }
    if (tightest == nullptr) {
      return {};
    }
    return {{tightest, tightest->way}};
  }

private:
  [[nodiscard]] const Echo* between(const Column& a, const Column& b) const {
    const auto found = std::ranges::find_if(
        echoes_, [&](const Echo& echo) { return *echo.columns[0] == a && *echo.columns[1] == b; });
    return found == echoes_.end() ? nullptr : &*found;
  }

  [[nodiscard]] bool can_be_opposite(const Echo& out, const Echo& back) const {
    const auto role = [](const Echo& echo, std::size_t end) {
      return role_in_name(echo.columns[end]->event);
    };
    const bool names_allow =
        role(out, 0) >= 0 && role(out, 1) <= 0 && role(back, 0) <= 0 && role(back, 1) >= 0;
    if (!names_allow || out.way < 0 || back.way > 0 || out.level <= back.level ||
        out.columns[0]->event == back.columns[0]->event ||
        out.columns[1]->event == back.columns[1]->event) {
      return false;
    }
    if (out.way != 0 && back.way != 0) {
      return true;
    }
    // In a round trip, the request also echoes in the reply's sending, and later than in its own
    // arrival; and so for the reply, backwards.
    const Echo* sendings = between(*out.columns[0], *back.columns[1]);
    const Echo* arrivals = between(*back.columns[0], *out.columns[1]);
    return sendings != nullptr && arrivals != nullptr &&
           (sendings->level > out.level) == (arrivals->level < back.level) &&
           (sendings->level > out.level || sendings->level < back.level);
  }

  static bool fits(const Catalog& catalog, const Options& options, const Echo& out,
                   const Echo& back) {
    std::vector<Observation> messages;
    for (const Echo* echo : {&out, &back}) {
      for (std::size_t i = 0; i < echo->times.size(); i += echo->times.size() / 65536 + 1) {
        messages.push_back({echo->times[i].x, echo->times[i].y, 0,
                            echo == &out ? Direction::sent : Direction::received});
      }
    }
    FitSettings settings{catalog.describe(out.clocks[0]), catalog.describe(out.clocks[1])};
    settings.max_wander = options.max_wander.value_or(settings.max_wander);
    const Fit fit = fit_messages(messages, settings);
    return !fit.failed &&
           20 * std::count(fit.rejected.begin(), fit.rejected.end(), true) < std::ssize(messages) &&
           std::ranges::find(fit.remarks, "clock.contradiction", &Problem::code) ==
               fit.remarks.end();
  }

  std::vector<Echo> echoes_;
};

Pattern pattern_of(const Catalog& catalog, const Column& column, bool with_source) {
  const std::string& source = catalog.sources()[column.source]->description.name;
  return {with_source ? source + "/" + column.event : column.event, {column.field}};
}

/// Listens for echoes between the clocks of each pair of columns.
std::map<std::pair<NodeId, NodeId>, Dialogue> listen(
    const Catalog& catalog, std::span<const std::pair<Column, Column>> candidates,
    Workers& workers) {
  std::vector<Pattern> patterns;
  std::map<Column, std::size_t> places;
  for (const auto& [a, b] : candidates) {
    for (const Column* column : {&a, &b}) {
      if (places.try_emplace(*column, patterns.size()).second) {
        patterns.push_back(pattern_of(catalog, *column, true));
      }
    }
  }
  const Survey found = survey(catalog, patterns, workers);
  std::map<std::pair<NodeId, NodeId>, Dialogue> dialogues;
  for (const auto& [a, b] : candidates) {
    for (const auto& [one, its_events] : found.sightings[places[a]]) {
      for (const auto& [other, other_events] : found.sightings[places[b]]) {
        if (catalog[one].device != a.device || catalog[other].device != b.device) {
          continue;
        }
        if (std::optional<Echo> echo =
                find_echo(catalog, {{&a, &b}, {one, other}}, its_events, other_events)) {
          dialogues[{catalog[one].node, catalog[other].node}].add(std::move(*echo));
        }
      }
    }
  }
  return dialogues;
}

}  // namespace

std::vector<Rule> discover_rules(const Catalog& catalog, const Options& options, Workers& workers) {
  const std::vector<std::pair<Column, Column>> candidates = find_shared_values(catalog, workers);
  std::vector<Rule> rules;
  for (const auto& [nodes, dialogue] : listen(catalog, candidates, workers)) {
    const std::vector<std::pair<const Echo*, int>> chosen = dialogue.choose(catalog, options);
    const auto rule_of = [&](std::size_t i, bool with_sources) {
      const std::size_t sender = chosen[i].second > 0 ? 0 : 1;
      return Rule{pattern_of(catalog, *chosen[i].first->columns[sender], with_sources),
                  pattern_of(catalog, *chosen[i].first->columns[1 - sender], with_sources)};
    };
    // One rule that serves both ways is a protocol, and needs no sources.
    const bool general =
        chosen.size() == 2 && to_string(rule_of(0, false)) == to_string(rule_of(1, false));
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      rules.push_back(rule_of(i, !general));
    }
  }
  return rules;
}

}  // namespace tracebraid::match
