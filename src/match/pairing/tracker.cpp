// The offset that clearly fits best is followed in both directions. Where it gets lost, a clock has
// changed, and the search starts again among the events that are left on that side.

#include "match/pairing/tracker.hpp"

#include "match/pairing/trials.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

class Tracker {
public:
  Tracker(std::span<const KeyedTime> left, std::span<const KeyedTime> right,
          const PairingSettings& settings)
      : probes_(left, right), settings_(settings) {
    result_.repeat = probes_.repeat();
  }

  Tracking run() && {
    const Region all{0, probes_.size()};
    const std::optional<Seed> seed = first_seed(all);
    if (!seed) {
      return std::move(result_);
    }
    if (seed->tie && !settings_.hint) {
      describe_tie(*seed);
      return std::move(result_);
    }
    first_ = !seed->tie ? seed->best : std::ranges::min(seed->rivals, {}, [&](const Guess& guess) {
      return std::abs(guess.point.v - hinted_offset(probes_, settings_, guess.point.t));
    });
    add_track(first_, all);
    lookups_ = 0;
    // What ties once would tie after a change too, where the hint no longer holds.
    for (std::size_t i = 0; !seed->tie && i < regions_.size(); ++i) {
      const Region region = regions_[i];
      if (const std::optional<Guess> guess = further_seed(region)) {
        add_track(*guess, region);
      }
    }
    std::ranges::sort(result_.tracks, {},
                      [](const std::vector<Knot>& track) { return track[0].x; });
    result_.lost_before = goes_on({0, claimed_.first, -HUGE_VAL, claimed_.earliest});
    result_.lost_after = goes_on({claimed_.end, probes_.size(), claimed_.latest, HUGE_VAL});
    return std::move(result_);
  }

private:
  /// A probe on a track, and the odds that a stranger would have been there.
  struct Hit {
    std::size_t at;
    Point point;
    double chance;
    double move = 0;  ///< How far it was from where it was due.
  };

  [[nodiscard]] static Search long_search(const Region& region, bool any_rate) {
    const std::size_t count = region.end - region.first;
    return {std::min(threshold::trial_steps, count / 2),
            std::clamp<std::size_t>(count / (threshold::trial_starts * threshold::trial_steps), 1,
                                    threshold::widest_stride),
            threshold::trial_starts, any_rate};
  }

  [[nodiscard]] static Search close_search(const Region& region, bool any_rate) {
    Search search = long_search(region, any_rate);
    search.stride = 1;
    return search;
  }

  [[nodiscard]] static Search short_search(const Region& region, bool any_rate) {
    const std::size_t count = region.end - region.first;
    constexpr std::size_t steps = threshold::short_trial_steps;
    return {std::min(steps, count / 2), 1,
            std::clamp<std::size_t>(count / steps, 2,
                                    threshold::trial_starts * threshold::trial_starts),
            any_rate};
  }

  /// A tick is a limit already, and needs no margin.
  [[nodiscard]] double times_the_scatter(double factor, const Guess& guess) const {
    return settings_.resolution + factor * (guess.scatter - settings_.resolution);
  }

  /// With a long tick, the gate is wide enough for an alias to pass, but not as calmly as the
  /// truth. If the last hits are of one, drops them and returns true.
  bool drop_restless_end(std::vector<Hit>& hits, const Guess& start) const {
    constexpr std::size_t run = threshold::hits_for_calm;
    if (hits.size() % (run / 4) != 0 || hits.size() < run) {
      return false;
    }
    std::array<double, run> moves{};
    std::ranges::transform(std::span(hits).last(run), moves.begin(), &Hit::move);
    const bool is_restless =
        quantile(moves, 0.5) > times_the_scatter(threshold::restless_in_scatters, start);
    hits.resize(hits.size() - (is_restless ? run : 0));
    return is_restless;
  }

  [[nodiscard]] bool is_calm(const Guess& guess) const {
    return guess.scatter - settings_.resolution < threshold::calm_share * probes_.spacing();
  }

  /// Each search is more likely than the one before to be fooled, so it must do clearly better.
  std::optional<Seed> first_seed(const Region& all) {
    std::optional<Seed> best =
        find_seed(probes_, all, long_search(all, false), settings_, HUGE_VAL, lookups_);
    const bool is_long = all.end >= 2 * threshold::trial_steps;
    for (const Search search : {close_search(all, false), close_search(all, true)}) {
      if (!best || is_calm(best->best) || !is_long) {
        break;
      }
      std::optional<Seed> seed =
          find_seed(probes_, all, search, settings_,
                    best->best.scatter / threshold::rival_in_scatters, lookups_);
      if (seed && (!seed->tie || best->tie || is_calm(seed->best))) {
        best = std::move(seed);
      }
    }
    return best;
  }

  std::optional<Guess> further_seed(const Region& region) {
    for (const Search search :
         {close_search(region, false), long_search(region, false), close_search(region, true),
          short_search(region, false), short_search(region, true)}) {
      if (lookups_ > threshold::least_lookups + threshold::lookups_per_event * probes_.size()) {
        break;
      }
      // A clock that runs faster shows the same jitter as larger.
      const double worst = times_the_scatter(threshold::sibling_in_scatters, first_);
      const std::optional<Seed> seed =
          find_seed(probes_, region, search, settings_,
                    std::max(worst, threshold::calm_share * probes_.spacing()), lookups_);
      if (seed && !seed->tie &&
          seed->best.scatter <=
              worst * std::max((1 + seed->best.slope) / (1 + first_.slope), 1.0)) {
        return seed->best;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] double gate_of(const Guess& guess) const {
    const auto within = static_cast<double>(settings_.rule.margin);
    return settings_.rule.simultaneous && within > 0
               ? std::max(threshold::pulse_gate_in_scatters * guess.scatter, 2 * within)
               : threshold::gate_in_scatters * guess.scatter;
  }

  /// Where the last hits point to, and how unsure its slope is.
  [[nodiscard]] static std::pair<Guess, double> heading(const Guess& start,
                                                        std::span<const Hit> hits) {
    constexpr std::size_t hits_for_a_slope = 32;
    // Over less time than this many scatters, the hits say less of the slope than the trial did.
    constexpr double blur_in_scatters = 1000;
    std::array<Point, 5> recent;
    for (std::size_t i = 0; i < recent.size(); ++i) {
      const Point point = i < hits.size() ? hits[hits.size() - 1 - i].point : start.point;
      recent[i] = {point.t, point.v - start.offset_at(point.t)};
    }
    const Point base = middle_point(recent);
    const Point old =
        hits.size() > hits_for_a_slope ? hits[hits.size() - hits_for_a_slope].point : start.point;
    const double run = base.t - old.t;
    const double blur = blur_in_scatters * start.scatter;
    const double slope =
        (base.v - old.v + start.offset_at(old.t)) * run / (run * run + blur * blur);
    return {{0, {base.t, base.v + start.offset_at(base.t)}, start.slope + slope, 0},
            threshold::unknown_drift + start.scatter / (std::abs(run) + blur)};
  }

  /// Follows a guess forward (`way` 1) or back.
  [[nodiscard]] std::vector<Hit> follow(const Guess& start, const Region& region, int way) const {
    const bool is_wide = start.scatter > threshold::calm_share * probes_.spacing();
    std::vector<Hit> hits;
    int misses = 0;
    for (std::size_t at = start.at + way;
         at >= region.first && at < region.end && misses < threshold::most_misses; at += way) {
      const auto [line, doubt] = heading(start, hits);
      const double expected = line.offset_at(probes_.time(at));
      const Point point = probes_.nearest(at, expected);
      const double gate = gate_of(start) + doubt * std::abs(point.t - line.point.t);
      const double time = point.t + point.v;
      if (std::abs(point.v - expected) > gate || time < region.earliest || time > region.latest) {
        ++misses;
        continue;
      }
      hits.push_back({at, point, std::min(2 * gate / probes_.repeat() * (misses + 1), 0.5),
                      std::abs(point.v - expected)});

      misses = is_wide && drop_restless_end(hits, start) ? threshold::most_misses : 0;
    }
    // A wide gate lets the first events past a change through, true or not.
    hits.resize(hits.size() -
                (is_wide && misses != 0 ? std::min(hits.size(), threshold::hits_for_calm) : 0));
    // Past a change, a stranger that happens to be in the gate would look like proof of none.
    for (double odds = 1;
         misses != 0 && !hits.empty() && (odds *= hits.back().chance) > threshold::chance_odds;) {
      hits.pop_back();
    }
    return hits;
  }

  /// The gate is wide after a pause, and hindsight is sharper.
  [[nodiscard]] std::vector<Knot> without_strangers(std::span<const Hit> hits, double gate) const {
    const auto kink = [&](std::size_t i) {
      const bool is_inner =
          i > 0 && i + 1 < hits.size() && hits[i + 1].point.t > hits[i - 1].point.t;
      return is_inner ? std::abs(kink_at(hits[i - 1].point, hits[i].point, hits[i + 1].point)) : 0;
    };
    std::vector<Knot> track;
    for (std::size_t i = 0; i < hits.size(); ++i) {
      if (kink(i) <= gate || kink(i) < std::max(kink(i - 1), kink(i + 1))) {
        track.push_back(probes_.knot(hits[i].point));
      }
    }
    return track;
  }

  void add_track(const Guess& guess, const Region& region) {
    std::vector<Hit> hits = follow(guess, region, -1);
    std::ranges::reverse(hits);
    hits.push_back({guess.at, guess.point, 0});
    std::ranges::copy(follow(guess, region, 1), std::back_inserter(hits));
    result_.tracks.push_back(without_strangers(hits, gate_of(guess)));
    result_.gate = std::max(result_.gate, gate_of(guess));

    const Region taken{hits.front().at, hits.back().at + 1,
                       hits.front().point.t + hits.front().point.v,
                       hits.back().point.t + hits.back().point.v};
    claimed_ = {std::min(claimed_.first, taken.first), std::max(claimed_.end, taken.end),
                std::min(claimed_.earliest, taken.earliest),
                std::max(claimed_.latest, taken.latest)};
    for (const Region rest : {Region{region.first, taken.first, region.earliest, taken.earliest},
                              Region{taken.end, region.end, taken.latest, region.latest}}) {
      if (rest.end - rest.first >= threshold::fewest_left_over) {
        regions_.push_back(rest);
      }
    }
  }

  /// True if both sides have events in `region`.
  [[nodiscard]] bool goes_on(const Region& region) const {
    const std::size_t partners = std::ranges::count_if(probes_.all_partners(), [&](double time) {
      return time > region.earliest && time < region.latest;
    });
    return std::min(region.end - region.first, partners) >= threshold::fewest_left_over;
  }

  void describe_tie(const Seed& seed) {
    Tie& tie = result_.tie.emplace(*seed.tie);
    tie.is_calm = is_calm(seed.best);
    const double middle = probes_.time(probes_.size() / 2);
    std::vector<double> offsets;
    for (const Guess& rival : seed.rivals) {
      offsets.push_back(rival.offset_at(middle));
    }
    std::ranges::sort(offsets);
    const auto is_same = [&](double a, double b) { return b - a < tie.spacing / 2; };
    offsets.erase(std::unique(offsets.begin(), offsets.end(), is_same), offsets.end());
    for (const double offset : offsets) {
      tie.rivals.push_back(probes_.knot({middle, offset}));
    }
  }

  Probes probes_;
  const PairingSettings& settings_;
  Guess first_{};
  std::vector<Region> regions_;
  Region claimed_{~std::size_t{0}, 0, HUGE_VAL, -HUGE_VAL};  // Covers all tracks.
  std::size_t lookups_ = 0;
  Tracking result_;
};

}  // namespace

Tracking track_repeating_keys(std::span<const KeyedTime> left, std::span<const KeyedTime> right,
                              const PairingSettings& settings) {
  return Tracker(left, right, settings).run();
}

}  // namespace tracebraid::match
