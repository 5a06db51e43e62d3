#include "match/discovery/echo.hpp"

#include "clock/fit/statistics.hpp"
#include "match/discovery/names.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

struct KeyedPair {
  std::uint64_t key;
  Knot times;
};

/// How far each pair of `times` lies above the line through its neighbours in `others`, which holds
/// at any rate. A pair is no neighbour of itself.
std::vector<double> heights_above(std::span<const Knot> others, std::span<const Knot> times) {
  constexpr std::size_t plenty = 65536;
  std::vector<double> heights;
  for (std::size_t i = 0; i < times.size(); i += times.size() / plenty + 1) {
    const auto before = std::ranges::lower_bound(others, times[i].x, {}, &Knot::x);
    const auto after = std::ranges::upper_bound(others, times[i].x, {}, &Knot::x);
    if (before != others.begin() && after != others.end()) {
      const auto way_to = [&](Knot pair) {
        return Point{minus(pair.x, times[i].x), minus(pair.y, times[i].y)};
      };
      heights.push_back(kink_at(way_to(before[-1]), {}, way_to(*after)));
    }
  }
  return heights;
}

/// The pair of middle height of each short run: a line that the tails of the latency do not pull.
std::vector<Knot> middle_pairs(std::span<const Knot> times) {
  constexpr std::size_t longest_run = 15;
  const std::size_t length = std::clamp<std::size_t>(times.size() / 4, 1, longest_run);
  std::vector<Knot> middles;
  for (std::size_t first = 0; first + length <= times.size(); first += length) {
    std::vector<Point> points;
    for (const Knot pair : times.subspan(first, length)) {
      points.push_back({minus(pair.x, times[first].x), minus(pair.y, times[first].y)});
    }
    std::vector<double> rates;
    for (std::size_t i = length / 2; i < length; ++i) {
      const Point earlier = points[i - length / 2];
      rates.push_back((points[i].v - earlier.v) / std::max(points[i].t - earlier.t, 1.0));
    }
    const double rate = median(std::move(rates));
    for (Point& point : points) {
      point.v -= rate * point.t;
    }
    const Point middle = middle_point(points);
    middles.push_back(
        {moved(times[first].x, middle.t), moved(times[first].y, middle.v + rate * middle.t)});
  }
  return middles;
}

/// 1 if the long tail is clearly above, -1 if below, and 0 if neither.
int tail_of(std::vector<double> heights) {
  const double middle = quantile(heights, 0.5);
  const double above = quantile(heights, 0.95) - middle;
  const double below = middle - quantile(heights, 0.05);
  const double clearly = 1.2 + 8 / std::sqrt(static_cast<double>(heights.size()));
  return int{above > clearly * below} - int{below > clearly * above};
}

/// Each pause is compared with the one before it, at the rate that the pairs around them show.
bool keeps_rhythm(std::span<const Knot> times) {
  std::vector<double> irregularities;
  std::vector<double> mismatches;
  // Events that come faster than the latency varies are compared a few apart.
  for (const std::size_t lag : {std::size_t{1}, threshold::widest_stride}) {
    irregularities.clear();
    mismatches.clear();
    for (std::size_t i = 2 * lag; i < times.size(); i += times.size() / 4096 + 1) {
      const double rate = minus(times[i].y, times[i - 2 * lag].y) /
                          std::max(minus(times[i].x, times[i - 2 * lag].x), 1.0);
      const double pause = minus(times[i].x, times[i - lag].x) * rate;
      irregularities.push_back(
          std::abs(pause - minus(times[i - lag].x, times[i - 2 * lag].x) * rate));
      mismatches.push_back(2 * std::abs(pause - minus(times[i].y, times[i - lag].y)));
    }
    if (irregularities.size() + 2 >= threshold::fewest_values &&
        threshold::echo_fidelity * (median(mismatches) + 1) < median(irregularities)) {
      return true;
    }
  }
  return false;
}

/// True for a key such as a count of timer ticks. Events with equal counts have the same rhythm on
/// any two machines, because the counts make it.
bool counts_time(std::span<const KeyedPair> pairs, Time Knot::*side, double jitter) {
  // Timestamps that are this far apart do not agree by chance.
  constexpr double sparse = 1000;
  // A hub's ids tell the time roughly too, but far less well than its echoes do.
  constexpr double roughly = 0.05;
  constexpr double assumed_drift = 1e-3;
  std::vector<Point> moves;
  std::vector<double> rates;
  std::vector<double> steps;
  for (std::size_t i = 1; i < pairs.size(); i += pairs.size() / 4096 + 1) {
    const KeyedPair& before = pairs[i - 1];
    const KeyedPair& event = pairs[i];
    const auto step = static_cast<double>(static_cast<std::int64_t>(event.key - before.key));
    moves.push_back({minus(event.times.*side, before.times.*side), step});
    rates.push_back(step == 0 ? 0 : moves.back().t / step);
    steps.push_back(std::abs(step));
  }
  const double rate = median(rates);
  const auto is_foretold = [&](Point move) {
    return std::abs(move.t - move.v * rate) <
           std::min(roughly * std::abs(move.t),
                    threshold::gate_in_scatters * jitter + assumed_drift * std::abs(move.t));
  };
  const auto skips = [](Point move) { return move.v != 1; };
  // A sequence number that goes up by one on a timer is no count of time, and skips few values.
  return median(steps) < sparse && 10 * std::ranges::count_if(moves, skips) > std::ssize(moves) &&
         3 * std::ranges::count_if(moves, is_foretold) > std::ssize(moves);
}

/// True if the pairs hold a good part of the events that one side has during them.
bool pairs_enough(const Catalog& catalog, std::span<const Knot> times, std::size_t pairs, Side a,
                  Side b) {
  const auto count_within = [&](Side side, TimeSpan span) {
    std::size_t count = 0;
    for (const Sighting& event : *side.events) {
      count += span.contains(catalog[side.clock].nominal(event.reading)) ? 1 : 0;
    }
    return count;
  };
  return 4 * pairs >= std::min(a.events->size(), b.events->size()) ||
         4 * pairs >= std::min(count_within(a, {times.front().x, times.back().x}),
                               count_within(b, {times.front().y, times.back().y}));
}

/// In order of time, and from all over if there are many.
std::vector<KeyedPair> sample_of(const Catalog& catalog, const Tape<Pair>& pairs, Side a, Side b) {
  constexpr std::size_t run = 64;
  const std::size_t stride = 4 * pairs.size() / threshold::most_sampled_events + 1;
  std::vector<KeyedPair> sample;
  for (auto pair = pairs.begin(); !pair.done(); ++pair) {
    if (pair.index() / run % stride == 0) {
      sample.push_back({pair->left.key,
                        {catalog[a.clock].nominal(pair->left.reading),
                         catalog[b.clock].nominal(pair->right.reading)}});
    }
  }
  std::ranges::stable_sort(sample, {}, [](const KeyedPair& pair) { return pair.times.x; });
  return sample;
}

}  // namespace

double Echo::level_above(const Echo& other) const {
  return median(heights_above(middle_pairs(other.times), times));
}

std::optional<Echo> find_echo(const Catalog& catalog, std::array<const Column*, 2> columns, Side a,
                              Side b, const std::shared_ptr<Spool>& spool) {
  const auto [one, other] = columns;
  const int role = role_in_name(one->label());
  Echo echo{.columns = columns,
            .clocks = {a.clock, b.clock},
            .named_way = role == -role_in_name(other->label()) ? role : 0,
            .is_instant = name_one_pulse(*one, *other)};
  echo.way = echo.named_way;
  const bool may_be_periodic =
      std::min(pulse_in_name(one->label()), pulse_in_name(other->label())) == PulseName::pulse;
  const Pairing pairing = pair_up(catalog, a, b, {.simultaneous = echo.is_instant}, spool);
  if (pairing.tie && pairing.tie->is_calm && (echo.named_way != 0 || may_be_periodic)) {
    return echo;
  }

  const std::vector<KeyedPair> pairs = sample_of(catalog, pairing.pairs, a, b);
  for (const KeyedPair& pair : pairs) {
    echo.times.push_back(pair.times);
  }
  if (pairs.size() < threshold::fewest_values ||
      !pairs_enough(catalog, echo.times, pairing.pairs.size(), a, b)) {
    return std::nullopt;
  }
  const bool is_steady_pulse =
      may_be_periodic &&
      pairing.rhythm.jitter < threshold::steady_pulse_share * pairing.rhythm.spacing;
  if (!(keeps_rhythm(echo.times) || is_steady_pulse) ||
      (!one->field.empty() && (counts_time(pairs, &Knot::x, pairing.rhythm.jitter) ||
                               counts_time(pairs, &Knot::y, pairing.rhythm.jitter)))) {
    return std::nullopt;
  }
  const int tail = tail_of(heights_above(middle_pairs(echo.times), echo.times));
  echo.way = echo.named_way != 0 ? echo.named_way : tail;
  // A long tail is a latency, whatever the names say.
  echo.is_instant = echo.is_instant && tail == 0;
  const bool is_sound = echo.named_way * tail >= 0 && (echo.is_instant || !one->field.empty());
  return is_sound ? std::optional(std::move(echo)) : std::nullopt;
}

}  // namespace tracebraid::match
