// Take one left event, and try each right event of its key as the partner: follow the next left
// events to the right events of their keys that are nearest to that offset. With the true partner,
// the offset then moves only by the latency's jitter. With an alias it moves by the jitter of the
// sending, which is far larger unless the traffic is strictly periodic: then they tie.
//
// Where the rate is unknown too, a second pair a few events on gives it. Its partner is found by
// counting, which needs no clock.

#include "match/pairing/trials.hpp"

#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

std::size_t count_before(std::span<const double> times, double time) {
  return std::ranges::lower_bound(times, time) - times.begin();
}

class SeedFinder {
public:
  SeedFinder(const Probes& probes, const Region& region, Search search,
             const PairingSettings& settings, double worst_scatter, std::size_t& lookups)
      : probes_(probes),
        region_(region),
        search_(search),
        settings_(settings),
        best_scatter_(worst_scatter),
        lookups_(lookups) {
    assert(search.steps <= threshold::trial_steps &&
           search.steps * search.stride < region.end - region.first);
  }

  std::optional<Seed> run() {
    const std::size_t room = region_.end - region_.first - 1 - search_.stride * search_.steps;
    std::vector<std::vector<Guess>> trials;
    std::optional<Seed> seed;
    for (std::size_t start = 0; start < search_.starts; ++start) {
      const std::vector<Guess>& guesses =
          trials.emplace_back(guesses_from(region_.first + room * start / (search_.starts - 1)));
      if (!guesses.empty() && guesses[0].scatter <= best_scatter_) {
        seed = {guesses[0]};
      }
    }
    if (seed) {
      find_rivals(trials, *seed);
    }
    return seed;
  }

private:
  [[nodiscard]] double rival_factor() const {
    return search_.steps < threshold::events_per_move       ? HUGE_VAL
           : 3 * search_.steps < 2 * threshold::trial_steps ? threshold::short_rival_in_scatters
                                                            : threshold::rival_in_scatters;
  }

  /// The slope of the result is the one that the trial met, and not the one that it assumed.
  [[nodiscard]] Guess try_line(const Guess& start) const {
    constexpr std::size_t group = threshold::events_per_move;
    constexpr std::size_t steps_to_give_up = 4 * group;
    std::array<double, threshold::trial_steps> moves{};
    std::array<Guess, threshold::trial_steps / group + 1> way{start};
    const auto scatter_of = [&](std::size_t steps) {
      std::array ranked = moves;
      return quantile(std::span(ranked).first(steps), 0.5) + settings_.resolution;
    };
    std::size_t groups = 0;
    for (std::size_t step = 0; step < search_.steps;) {
      Guess next{.scatter = HUGE_VAL};
      for (const std::size_t end = std::min(step + group, search_.steps); step < end; ++step) {
        const std::size_t at = start.at + (step + 1) * search_.stride;
        const double expected = way[groups].offset_at(probes_.time(at));
        const Point point = probes_.nearest(at, expected);
        moves[step] = std::abs(point.v - expected);
        next = moves[step] < next.scatter ? Guess{at, point, start.slope, moves[step]} : next;
      }
      lookups_ += group;
      if (next.scatter > probes_.repeat() / 2) {
        // It has hopped to an alias, whose calm is not its own.
        std::fill(moves.begin() + step, moves.end(), next.scatter);
        break;
      }
      way[++groups] = next;
      if (step == steps_to_give_up && scatter_of(step) > 4 * rival_factor() * best_scatter_) {
        return {start.at, start.point, start.slope, scatter_of(step)};
      }
    }
    const double scatter = scatter_of(search_.steps);
    // A trial that runs past a change, or the end of the other trace, loses its track there.
    const auto is_calm = [&](std::size_t number) {
      const auto first = moves.begin() + (number - 1) * group;
      return std::all_of(first, first + group, [&](double move) {
        return move <= threshold::gate_in_scatters * scatter;
      });
    };
    std::size_t last = groups;
    while (last > 0 && !is_calm(last)) {
      --last;
    }
    return {way[last].at, way[last].point, slope_of(std::span(way).first(groups + 1)), scatter};
  }

  [[nodiscard]] static double slope_of(std::span<const Guess> way) {
    std::array<double, threshold::trial_steps> slopes{};
    const std::size_t lag = std::max<std::size_t>(way.size() / 4, 1);
    std::size_t count = 0;
    for (std::size_t i = lag; i < way.size(); ++i) {
      if (const double run = way[i].point.t - way[i - lag].point.t; run > 0) {
        slopes[count++] = (way[i].point.v - way[i - lag].point.v) / run;
      }
    }
    return count == 0 ? way[0].slope : quantile(std::span(slopes).first(count), 0.5);
  }

  /// The slopes to try from a pair.
  void add_starts(std::size_t at, Point point, std::vector<Guess>& starts) const {
    if (!search_.any_rate) {
      starts.push_back({at, point, 0, 0});
      return;
    }
    const std::size_t second =
        at + std::min(search_.steps, 2 * threshold::events_per_move) * search_.stride;
    const std::span<const double> partners = probes_.partners(second);
    std::size_t earlier = 0;
    for (std::size_t i = at + 1; i < second; ++i) {
      earlier += probes_.partners(i).data() == partners.data() ? 1 : 0;
    }
    // Either side may have lost some of those, or made some up.
    const std::size_t doubt = std::min(earlier / 2, threshold::events_per_move);
    const std::size_t likeliest = count_before(partners, point.t + point.v + 1) + earlier;
    const double run = probes_.time(second) - point.t;
    for (std::size_t i = likeliest - doubt;
         run > 0 && i <= likeliest + doubt && i < partners.size(); ++i) {
      starts.push_back({at, point, (partners[i] - probes_.time(second) - point.v) / run, 0});
    }
  }

  /// One guess for each partner that the probe `at` can have, the calmest first.
  std::vector<Guess> guesses_from(std::size_t at) {
    const std::size_t most =
        settings_.hint ? threshold::most_hinted_partners : threshold::most_partners;
    const double t = probes_.time(at);
    std::span<const double> partners = probes_.partners(at);
    partners = partners.first(count_before(partners, region_.latest));
    partners = partners.subspan(count_before(partners, region_.earliest));
    if (settings_.hint && partners.size() > most) {
      const std::size_t middle =
          std::max(count_before(partners, t + hinted_offset(probes_, settings_, t)), most / 2);
      partners = partners.subspan(std::min(middle - most / 2, partners.size() - most), most);
    }
    std::vector<Guess> starts;
    for (std::size_t i = 0; i < partners.size() && starts.size() < threshold::most_partners; ++i) {
      add_starts(at, {t, partners[i] - t}, starts);
    }
    std::vector<std::pair<Guess, Guess>> tried;
    tried.reserve(starts.size());
    for (const Guess& start : starts) {
      tried.emplace_back(start, try_line(start));
      best_scatter_ = std::min(best_scatter_, tried.back().second.scatter);
    }
    std::ranges::stable_sort(tried, {}, [](const auto& trial) { return trial.second.scatter; });

    // Drift passes for scatter, so the best are tried again with the slope that they met.
    std::vector<Guess> guesses;
    for (auto& [start, guess] :
         std::span(tried).first(std::min(tried.size(), threshold::most_hinted_partners))) {
      const Guess again = try_line({start.at, start.point, guess.slope, 0});
      guess.slope = start.slope;
      guesses.push_back(3 * again.scatter < 2 * guess.scatter && again.slope > -1 ? again : guess);
      best_scatter_ = std::min(best_scatter_, guesses.back().scatter);
    }
    std::ranges::stable_sort(guesses, {}, &Guess::scatter);
    return guesses;
  }

  void find_rivals(std::span<const std::vector<Guess>> trials, Seed& seed) const {
    const double rival_scatter = seed.best.scatter * rival_factor();
    const double same =
        std::min(threshold::gate_in_scatters * seed.best.scatter, probes_.repeat() / 2);
    std::optional<double> spacing;
    for (const std::vector<Guess>& guesses : trials) {
      for (std::size_t i = 0; i < guesses.size() && guesses[i].scatter < rival_scatter; ++i) {
        seed.rivals.push_back(guesses[i]);
        const double apart =
            std::abs(guesses[i].offset_at(guesses[0].point.t) - guesses[0].point.v);
        spacing = apart > same ? std::min(spacing.value_or(apart), apart) : spacing;
      }
    }
    // Where the traces overlap in part, each start may see only one alias. A step could explain
    // why they differ, but no step takes a later event to an earlier time.
    for (std::size_t i = 1; i < seed.rivals.size() && !spacing; ++i) {
      const Point earlier = seed.rivals[i - 1].point;
      const Point later = seed.rivals[i].point;
      if (earlier.v - later.v >
          std::abs(later.t - earlier.t) + threshold::gate_in_scatters * rival_scatter) {
        spacing = earlier.v - later.v;
      }
    }
    if (spacing) {
      seed.tie = {*spacing};
    }
  }

  const Probes& probes_;
  const Region& region_;
  Search search_;
  const PairingSettings& settings_;
  double best_scatter_;
  std::size_t& lookups_;
};

}  // namespace

Probes::Probes(std::span<const KeyedTime> left, std::span<const KeyedTime> right)
    : origin_{left[0].time, right[0].time} {
  constexpr std::size_t plenty = 4096;
  for (const KeyedTime event : right) {
    right_.push_back(minus(event.time, origin_.y));
  }
  std::span<const KeyedTime> partners;
  for (const KeyedTime event : left) {
    if (partners.empty() || partners[0].key != event.key) {
      partners = {std::ranges::lower_bound(right, event.key, {}, &KeyedTime::key),
                  std::ranges::upper_bound(right, event.key, {}, &KeyedTime::key)};
    }
    probes_.push_back({minus(event.time, origin_.x),
                       static_cast<std::uint32_t>(partners.data() - right.data()),
                       static_cast<std::uint32_t>(partners.size())});
  }
  std::ranges::stable_sort(probes_, {}, &Probe::t);

  std::vector<double> distances;
  for (const std::span<const KeyedTime> events : {left, right}) {
    for (std::size_t i = 1; i < events.size(); i += events.size() / (2 * plenty) * 2 + 1) {
      if (events[i].key == events[i - 1].key) {
        distances.push_back(minus(events[i].time, events[i - 1].time));
      }
    }
  }
  repeat_ = distances.empty() ? HUGE_VAL : median(distances);
  distances.clear();
  for (std::size_t i = 1; i < size(); i += size() / plenty + 1) {
    distances.push_back(time(i) - time(i - 1));
  }
  spacing_ = median(std::move(distances));
}

Point Probes::nearest(std::size_t i, double offset) const {
  const std::span<const double> times = partners(i);
  const double wanted = time(i) + offset;
  const std::size_t next = count_before(times, wanted);
  const bool earlier =
      next == times.size() || (next > 0 && wanted - times[next - 1] < times[next] - wanted);
  return {time(i), times[earlier ? next - 1 : next] - time(i)};
}

std::optional<Seed> find_seed(const Probes& probes, const Region& region, Search search,
                              const PairingSettings& settings, double worst_scatter,
                              std::size_t& lookups) {
  return SeedFinder(probes, region, search, settings, worst_scatter, lookups).run();
}

double hinted_offset(const Probes& probes, const PairingSettings& settings, double t) {
  return minus(settings.hint(moved(probes.origin().x, t)), probes.origin().y) - t;
}

}  // namespace tracebraid::match
