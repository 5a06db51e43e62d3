// Each direction's pairs are cut into straight runs. Where two runs meet, the clock has changed,
// unless wander explains the difference, or the other direction goes straight on: a clock moves
// both directions alike, and a queue moves only one.
//
// A slew of 50 ppm takes a second to rise out of 30 us of jitter. The search is therefore made
// again among the fastest messages, and each change is given with the span in which it may lie.

#include "clock/fit/cuts.hpp"

#include "clock/fit/piece.hpp"
#include "clock/fit/segments.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// Part of the time axis of a Frame.
struct Range {
  double first;
  double last;
};

/// A change between two straight runs.
struct Junction {
  Range doubt;   ///< It lies in here.
  Range extent;  ///< Of both runs.
  LineFit before;
  LineFit after;
};

/// The straight runs of one series, and what lies between them.
class Trail {
public:
  /// `wander` is per nanosecond, for clocks of equal rate.
  Trail(Series series, double wander)
      : series_(std::move(series)), segments_(find_segments(series_)), wander_(wander) {
    drop_queues();
  }

  [[nodiscard]] std::vector<Junction> junctions() const {
    std::vector<Junction> found;
    for (std::size_t i = 1; i < segments_.size(); ++i) {
      const Segment& a = segments_[i - 1];
      const Segment& b = segments_[i];
      if (is_change(a, b)) {
        found.push_back({{last_sure(a, b.line, -1), last_sure(b, a.line, 1)},
                         {series_[a.first].t, series_[b.last].t},
                         a.line,
                         b.line});
      }
    }
    return found;
  }

  /// True if these points surely show less than half of a change that another trail found.
  [[nodiscard]] bool denies(const Junction& junction) const {
    const LineFit before = line_over({junction.extent.first, junction.doubt.first});
    const LineFit after = line_over({junction.doubt.last, junction.extent.last});
    if (std::min(before.count, after.count) < threshold::fewest_on_a_line) {
      return false;
    }
    double claimed = 0;
    double shown = 0;
    double variance = 0;
    for (const double t : {junction.before.centre.t, junction.after.centre.t}) {
      const double distance = junction.after(t) - junction.before(t);
      claimed += distance * distance;
      shown += distance * (after(t) - before(t));
      variance += distance * distance * (after.variance_at(t) + before.variance_at(t));
    }
    return shown + threshold::outlier_sigmas * std::sqrt(variance) < claimed / 2;
  }

  [[nodiscard]] double noise() const { return series_.usual_noise(); }

  /// The fastest of each few messages. `side * v` grows with the latency.
  [[nodiscard]] std::vector<Point> fastest(double side) const {
    std::vector<Point> found;
    for (const Segment& segment : segments_) {
      const auto delay = [&](std::size_t i) {
        return series_.is_on(i, segment.line) ? side * (series_[i].v - segment.line(series_[i].t))
                                              : HUGE_VAL;
      };
      constexpr std::size_t run = threshold::messages_per_fastest;
      for (std::size_t first = segment.first; first + run <= segment.last + 1; first += run) {
        std::size_t best = first;
        for (std::size_t i = first + 1; i < first + run; ++i) {
          best = delay(i) < delay(best) ? i : best;
        }
        found.push_back(series_[best]);
      }
    }
    return found;
  }

private:
  [[nodiscard]] double length_of(const Segment& segment) const {
    return series_[segment.last].t - series_[segment.first].t;
  }

  /// Drops the runs that no clock makes: the far too steep or flat, and those between two that
  /// continue each other.
  void drop_queues() {
    if (segments_.empty()) {
      return;
    }
    const auto count_of = [](const Segment& segment) { return segment.line.count; };
    const double usual = 1 + std::ranges::max(segments_, {}, count_of).line.slope;
    std::vector<Segment> kept;
    for (const Segment& segment : segments_) {
      const double ratio = (1 + segment.line.slope) / usual;
      if (!(ratio < threshold::widest_change_of_rate &&
            ratio * threshold::widest_change_of_rate > 1)) {
        continue;
      }
      if (kept.size() >= 2 && is_detour(kept[kept.size() - 2], kept.back(), segment)) {
        kept.pop_back();
      }
      kept.push_back(segment);
    }
    segments_ = std::move(kept);
  }

  [[nodiscard]] bool is_change(const Segment& a, const Segment& b) const {
    return is_material(a, b) && !wander_explains(a, b) && !is_one_curve(a, b);
  }

  /// True if `after` continues `before`, straight on or as wander may, and `middle` does not.
  [[nodiscard]] bool is_detour(const Segment& before, const Segment& middle,
                               const Segment& after) const {
    if (!is_material(before, after)) {
      return is_material(middle, after);
    }
    return wander_explains(before, after) &&
           (is_change(before, middle) || is_change(middle, after));
  }

  [[nodiscard]] static bool is_material(const Segment& a, const Segment& b) {
    const auto distance_at = [&](double t) { return std::abs(b.line(t) - a.line(t)); };
    return std::max(distance_at(a.line.centre.t), distance_at(b.line.centre.t)) >
           threshold::least_change_sigmas * std::max(a.line.noise(), b.line.noise());
  }

  /// True if the assumed wander, in the gap and hidden in the two lines, can lead from `a` to `b`.
  [[nodiscard]] bool wander_explains(const Segment& a, const Segment& b) const {
    const double wander = wander_ * std::pow(1 + std::max(a.line.slope, b.line.slope), 2);
    const double gap = series_[b.first].t - series_[a.last].t;
    const double middle = series_[a.last].t + gap / 2;
    double kink = wander * gap;
    double step = wander * gap * gap / 4;
    for (const Segment* segment : {&a, &b}) {
      const LineFit& line = segment->line;
      const double length = length_of(*segment);
      const double slope_error = std::sqrt(line.slope_variance());
      const double tilt =
          std::min(wander * length / 2, threshold::hidden_tilt_sigmas * slope_error);
      const double lift = std::min(wander * length * length / 12,
                                   threshold::hidden_lift_sigmas / std::sqrt(line.weight));
      kink += tilt + threshold::outlier_sigmas * slope_error;
      step +=
          lift + tilt * gap / 2 + threshold::outlier_sigmas * std::sqrt(line.variance_at(middle));
    }
    return std::abs(b.line.slope - a.line.slope) <= kink &&
           std::abs(b.line(middle) - a.line(middle)) <= step;
  }

  /// True if one cubic, which has as many parameters, fits about as well as the two lines: the
  /// clock wanders more than was assumed. Across a long gap a cubic fits anything.
  [[nodiscard]] bool is_one_curve(const Segment& a, const Segment& b) const {
    const double gap = series_[b.first].t - series_[a.last].t;
    if (2 * gap > length_of(a) + length_of(b)) {
      return false;
    }
    std::vector<Point> points;
    std::vector<double> weights;
    double lines = 0;
    for (const Segment* segment : {&a, &b}) {
      for (std::size_t i = segment->first; i <= segment->last; ++i) {
        if (series_.is_on(i, segment->line)) {
          points.push_back({series_[i].t, series_[i].v - a.line(series_[i].t)});
          weights.push_back(series_.weight(i));
          lines += series_.misfit(i, segment->line);
        }
      }
    }
    return cubic_misfit(std::move(points), weights) < lines + threshold::line_price_chi2;
  }

  /// Walks from the junction into `own`, which lies before it for `way` -1, until the points have
  /// ruled the other line out.
  [[nodiscard]] double last_sure(const Segment& own, const LineFit& other, int way) const {
    const std::size_t end = way < 0 ? own.first : own.last;
    std::size_t i = way < 0 ? own.last : own.first;
    for (double odds = 0; i != end; i += way) {
      if (series_.is_on(i, own.line)) {
        const double doubt = 1 + other.variance_at(series_[i].t) * series_.weight(i);
        odds += series_.misfit(i, other) / doubt - series_.misfit(i, own.line);
      }
      if (odds >= threshold::certain_side_chi2) {
        break;
      }
    }
    return series_[i].t;
  }

  [[nodiscard]] LineFit line_over(Range range) const {
    LineFit line;
    auto segment = std::ranges::partition_point(
        segments_, [&](const Segment& one) { return series_[one.last].t < range.first; });
    for (; segment != segments_.end() && series_[segment->first].t <= range.last; ++segment) {
      for (std::size_t i = series_.first_from(range.first, segment->first);
           i <= segment->last && series_[i].t <= range.last; ++i) {
        if (series_.is_on(i, segment->line)) {
          line.absorb(series_.alone(i));
        }
      }
    }
    return line;
  }

  Series series_;
  std::vector<Segment> segments_;
  double wander_;
};

/// Adds the spans of the changes that `trail` shows and `witness` does not deny.
void add_doubts(const Trail& trail, const Trail& witness, std::vector<Range>& doubts) {
  const std::size_t first_own = doubts.size();
  for (const Junction& junction : trail.junctions()) {
    if (witness.denies(junction)) {
      continue;
    }
    if (doubts.size() > first_own && junction.doubt.first <= doubts.back().last) {
      doubts.back().last = junction.doubt.last;
    } else {
      doubts.push_back(junction.doubt);
    }
  }
}

/// Spans that overlap hold the same change, which so lies in all of them.
std::vector<Range> common_parts(std::vector<Range> doubts) {
  std::ranges::sort(doubts, {}, [](Range range) { return std::pair(range.first, range.last); });
  std::vector<Range> parts;
  for (const Range doubt : doubts) {
    if (!parts.empty() && doubt.first <= parts.back().last) {
      parts.back() = {doubt.first, std::min(doubt.last, parts.back().last)};
    } else {
      parts.push_back(doubt);
    }
  }
  return parts;
}

}  // namespace

std::vector<TimeSpan> find_cuts(std::span<const Observation> pairs, const FitSettings& settings) {
  // A reading is off by up to a tick, evenly, which makes 0.3 ticks of noise. A little more keeps
  // the saw-tooth of periodic traffic below `least_change_sigmas`.
  constexpr double sigmas_in_a_tick = 0.4;
  const Frame frame{{pairs[0].from, pairs[0].to}};
  std::array<std::vector<Point>, 2> lanes;
  double doubt = 0;
  for (const Observation& pair : pairs) {
    lanes[pair.direction == Direction::received ? 1 : 0].push_back(frame.point(pair.from, pair.to));
    const bool is_instant = pair.direction == Direction::simultaneous;
    doubt += pair.doubt(1) + (is_instant ? static_cast<double>(pair.margin) : 0);
  }
  const double rate = std::max(1 + robust_slope(lanes[lanes[0].empty() ? 1 : 0]), 0.0);
  const double least_noise =
      sigmas_in_a_tick *
      (settings.from.resolution * rate + settings.to.resolution +
       doubt / static_cast<double>(pairs.size()) + threshold::least_tolerance_ns);
  const double wander = settings.per_nanosecond(settings.max_wander, rate > 0 ? rate : 1);

  const std::array trails{Trail({std::move(lanes[0]), least_noise}, wander),
                          Trail({std::move(lanes[1]), least_noise}, wander)};
  std::vector<Range> doubts;
  for (std::size_t lane = 0; lane < 2; ++lane) {
    add_doubts(trails[lane], trails[1 - lane], doubts);
    if (pairs[0].direction != Direction::simultaneous) {
      // Few of them measure their own noise badly, and it is never less than under a sharp floor.
      const double sharpest = trails[lane].noise() / threshold::messages_per_fastest;
      const Trail calm({trails[lane].fastest(lane == 0 ? 1 : -1), std::max(least_noise, sharpest)},
                       wander);
      add_doubts(calm, trails[1 - lane], doubts);
    }
  }
  std::vector<TimeSpan> cuts;
  for (const Range part : common_parts(std::move(doubts))) {
    cuts.push_back({moved(frame.origin.x, part.first), moved(frame.origin.x, part.last)});
  }
  return cuts;
}

}  // namespace tracebraid::clock
