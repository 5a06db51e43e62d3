// Fits readings of two clocks that were taken at one instant: snapshots and shared pulses. Their
// noise has two sides, so least squares gives the estimate. An interval whose rate differs from its
// neighbours' on both sides holds a step, and a reading that steps away and back is an outlier.

#include <fmt/core.h>

#include "clock/fit/piece.hpp"
#include "clock/fit/spline.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// A kernel's clocks all run within `impossible_drift` of each other.
bool are_of_one_kernel(const FitSettings& settings) {
  return settings.one_device && settings.from.kind != Clock::Kind::counter &&
         settings.to.kind != Clock::Kind::counter;
}

/// The rate of `to` over `from` that most intervals show, if they are long enough to show any.
std::optional<double> usual_rate(std::span<const Observation> readings,
                                 const FitSettings& settings) {
  constexpr double full_vote = 1e9;
  std::vector<std::pair<double, double>> votes;
  double total = 0;
  for (std::size_t i = 1; i < readings.size(); ++i) {
    const double run = minus(readings[i].from, readings[i - 1].from);
    const double rise = minus(readings[i].to, readings[i - 1].to);
    if (run > 0 && rise > 0) {
      votes.emplace_back(rise / run, std::min(rise, full_vote));
      total += votes.back().second;
    }
  }
  // Of two rates that tie, the one nearer to the stated rate wins.
  std::ranges::sort(votes);
  double below = 0;
  for (const auto& [rate, weight] : votes) {
    below += weight;
    if (2 * below > total || (2 * below == total && rate >= 1 - threshold::impossible_drift)) {
      const double blur =
          (threshold::least_tolerance_ns + settings.to.resolution + settings.from.resolution) /
          weight;
      const bool stated = settings.from.stated_rate && settings.to.stated_rate;
      return stated && std::abs(rate - 1) < 4 * blur ? 1 : rate;
    }
  }
  return std::nullopt;
}

class InstantFitter {
public:
  InstantFitter(std::span<const Observation> readings, const FitSettings& settings, bool pulses)
      : readings_(readings), settings_(settings), pulses_(pulses) {
    const std::optional<double> rate = is_kernel() ? 1 : usual_rate(readings, settings);
    scale_ = rate.value_or(1);
    rate_known_ = rate || (settings.from.stated_rate && settings.to.stated_rate);
    ticks_ = settings.ticks(scale_);
    choose_tolerance();
    if (pulses_ && scale_ != 1 && fits_stated_rate()) {
      scale_ = 1;
      ticks_ = settings.ticks(scale_);
      choose_tolerance();
    }
    fit_.rejected.resize(readings.size());
  }

  Fit run() && {
    const std::vector<Run> runs = cut_at_steps();
    if (runs.size() > threshold::most_snapshot_steps) {
      Fit rough = follow_latest_snapshot(readings_, settings_);
      rough.relation.estimate = rough.relation.estimate.never_overshooting();
      rough.assumption = "the clocks step against each other too often to be fitted";
      rough.failed = pulses_;
      return rough;
    }
    std::vector<Piece> pieces;
    pieces.reserve(runs.size());
    for (const Run& run : runs) {
      pieces.push_back(fit_run(run));
    }
    stitch(std::move(pieces), scale_, settings_, fit_);
    state_assumption();
    return std::move(fit_);
  }

private:
  using Run = std::vector<std::size_t>;

  /// The way from one reading to a later one, with `run` at the usual rate.
  struct Interval {
    double run;
    double rise;

    [[nodiscard]] double length() const { return std::min(run, rise); }
  };

  [[nodiscard]] bool is_kernel() const { return are_of_one_kernel(settings_); }
  [[nodiscard]] double pace() const { return settings_.pace_of_to(scale_); }
  [[nodiscard]] Knot knot(std::size_t i) const { return {readings_[i].from, readings_[i].to}; }
  [[nodiscard]] Interval between(std::size_t a, std::size_t b) const {
    return {minus(readings_[b].from, readings_[a].from) * scale_,
            minus(readings_[b].to, readings_[a].to)};
  }

  /// Over a short time, the scatter of the readings looks like any rate.
  [[nodiscard]] bool fits_stated_rate() const {
    const auto distance = [](const Observation& one) { return Int128{one.to} - one.from; };
    const auto [low, high] = std::ranges::minmax(readings_, {}, distance);
    return settings_.from.stated_rate && settings_.to.stated_rate &&
           static_cast<double>(distance(high) - distance(low)) <= 2 * tolerance_;
  }

  void choose_tolerance() {
    stated_ = 0;
    std::vector<double> kinks;
    for (std::size_t i = 1;
         i + 1 < readings_.size() && readings_.size() >= threshold::enough_for_scatter; ++i) {
      const Interval part = between(i - 1, i);
      if (const Interval both = between(i - 1, i + 1); both.run > 0) {
        kinks.push_back(std::abs(part.rise - both.rise * part.run / both.run));
      }
    }
    const double scatter = median(std::move(kinks));
    double doubt = 0;
    for (const Observation& reading : readings_) {
      stated_ = std::max(stated_, static_cast<double>(reading.margin) / pace());
      doubt = std::max(doubt, reading.doubt(scale_));
    }
    tolerance_ = ticks_ + doubt +
                 (stated_ > 0 ? stated_
                              : std::max(threshold::least_tolerance_ns / pace(),
                                         threshold::tolerance_in_scatters * scatter));
    step_noise_ = std::max(tolerance_, threshold::tolerance_in_scatters * scatter);
    if (readings_.size() < threshold::enough_for_scatter && stated_ == 0) {
      allow_for_interruptions();
    }
  }

  /// Among a few snapshots, a small change that is too quick for drift is an error and not a step.
  void allow_for_interruptions() {
    for (std::size_t i = 1; i < readings_.size(); ++i) {
      const Interval interval = between(i - 1, i);
      const double gain = std::abs(interval.rise - interval.run);
      if (gain > threshold::impossible_drift * interval.length() &&
          gain < threshold::longest_interruption_ns / pace()) {
        tolerance_ = std::max(tolerance_, gain + ticks_);
      }
    }
    step_noise_ = tolerance_;
  }

  /// 1 or -1 if `interval` gains or loses more than the rate of `other`, `distance` away, explains.
  [[nodiscard]] int departure(Interval interval, Interval other, double distance) const {
    const double excess = interval.rise - interval.run * other.rise / other.run;
    const double length = std::max(interval.length(), 0.0);
    const double allowed =
        2 * step_noise_ * (1 + length / other.length()) +
        2 * settings_.per_nanosecond(settings_.max_wander, scale_) * distance * length;
    return int{excess > allowed} - int{excess < -allowed};
  }

  /// How `interval` departs from most of the three before reading `end`, or after it for `way` 1.
  [[nodiscard]] std::optional<int> departure(Interval interval, std::size_t end, int way) const {
    int votes = 0;
    int voters = 0;
    double distance = interval.length();
    for (int step = 0; step < 3 && (way > 0 ? end + 1 < readings_.size() : end > 0); ++step) {
      const Interval other = way > 0 ? between(end, end + 1) : between(end - 1, end);
      end += way;
      if (other.length() > threshold::telling_interval_in_noises * step_noise_) {
        distance += other.length();
        votes += departure(interval, other, distance);
        ++voters;
      }
    }
    if (voters == 0) {
      return std::nullopt;
    }
    return 2 * std::abs(votes) < voters ? 0 : (votes > 0 ? 1 : -1);
  }

  [[nodiscard]] bool holds_step(std::size_t a, std::size_t b) const {
    const Interval interval = between(a, b);
    const double gain = std::abs(interval.rise - interval.run) - 2 * step_noise_;
    if (interval.length() < -step_noise_) {
      return true;
    }
    const bool impossible = gain > threshold::impossible_drift * interval.length();
    if (gain <= 0 || (impossible && is_kernel())) {
      return gain > 0;
    }
    const std::optional<int> before = departure(interval, a, -1);
    const std::optional<int> after = departure(interval, b, 1);
    if (before && after) {
      return *before != 0 && before == after;
    }
    return impossible && before.value_or(after.value_or(1)) != 0;
  }

  void reject(const Run& run) {
    for (const std::size_t i : run) {
      fit_.rejected[i] = true;
    }
  }

  std::vector<Run> cut_at_steps() {
    std::vector<Run> runs{{0}};
    for (std::size_t i = 1; i < readings_.size(); ++i) {
      if (runs.size() >= 2 && runs.back().size() <= threshold::longest_outlier_run &&
          !holds_step(runs[runs.size() - 2].back(), i)) {
        reject(runs.back());
        runs.pop_back();
      } else if (holds_step(i - 1, i)) {
        runs.emplace_back();
      }
      runs.back().push_back(i);
    }
    // A lone snapshot after a suspend is usual, but a lone pulse is more likely a false pair.
    const auto is_stray = [](const Run& run) {
      return run.size() <= threshold::longest_outlier_run;
    };
    if (pulses_ && !std::ranges::all_of(runs, is_stray)) {
      for (const Run& run : runs) {
        reject(is_stray(run) ? run : Run{});
      }
      std::erase_if(runs, is_stray);
    }
    return runs;
  }

  /// Clocks that differ by steps alone keep one offset, if the readings bear that out.
  [[nodiscard]] std::optional<Relation> fit_constant(const Frame& frame,
                                                     std::span<const Point> points) const {
    std::vector<double> offsets;
    for (const Point point : points) {
      offsets.push_back(point.v);
    }
    const auto [low, high] = std::ranges::minmax(offsets);
    // A tracer that defines a clock of its own as a copy of another reads both the same.
    const double distance = minus(frame.origin.y, frame.origin.x);
    const bool is_copy = !pulses_ &&
                         static_cast<double>(frame.origin.x) > threshold::too_late_for_chance_ns &&
                         scale_ == 1 && std::max(distance + high, -distance - low) <= ticks_;
    const bool slewed = is_kernel() && settings_.from.kind != Clock::Kind::kernel_raw &&
                        settings_.to.kind != Clock::Kind::kernel_raw;
    if (!is_copy && (!slewed || high - low > threshold::worst_miss_in_noises * tolerance_)) {
      return std::nullopt;
    }
    const double middle = std::round(median(std::move(offsets)));
    const double reach = std::max(tolerance_, high - low);
    const std::vector<Point> level{{points.front().t - horizon, middle},
                                   {points.back().t + horizon, middle}};
    return Relation{frame.line(level), frame.limit(level, -reach, infinitely_early),
                    frame.limit(level, reach, infinitely_late)};
  }

  /// A smooth curve if one comes close to all the points, else the line through each of them.
  std::vector<Point> estimate(std::vector<Point> points, double& tolerance) const {
    std::vector<Sample> samples;
    samples.reserve(points.size());
    for (const Point point : points) {
      samples.push_back({point});
    }
    const bool few = points.size() < threshold::enough_for_scatter;
    const Spline spline = Spline::fit(samples, {points.front().t, points.back().t,
                                                few ? tolerance / 2 : ticks_ / 4, rate_known_});
    double worst = 0;
    for (const Sample& sample : samples) {
      worst = std::max(worst, std::abs(spline.residual(sample)));
    }
    if (worst <= (few ? tolerance : threshold::worst_miss_in_noises * step_noise_)) {
      // A stated tolerance stands unless the residuals disprove it beyond the fit's own error.
      if (!few && (stated_ == 0 || worst > threshold::tolerance_grace * tolerance)) {
        tolerance = std::max(tolerance, threshold::tolerance_margin * worst);
      }
      return spline.outline();
    }
    constexpr double far = 0x1p50;
    const Point first = points.front();
    const Point last = points.back();
    const double slope = (last.v - first.v) / std::max(last.t - first.t, 1.0);
    points.insert(points.begin(), {first.t - far, first.v - slope * far});
    points.push_back({last.t + far, last.v + slope * far});
    return points;
  }

  Piece fit_run(const Run& run) {
    const Frame frame{knot(run.front()), scale_};
    std::vector<Point> points;
    for (const std::size_t i : run) {
      points.push_back(frame.point(readings_[i].from, readings_[i].to));
    }
    std::ranges::stable_sort(points, {}, &Point::t);
    Piece piece{.first = knot(run.front()), .last = knot(run.back())};
    if (std::optional<Relation> constant = fit_constant(frame, points)) {
      piece.relation = std::move(*constant);
      return piece;
    }
    all_constant_ = false;

    double tolerance = tolerance_;
    const std::vector<Point> curve = estimate(points, tolerance);
    widest_tolerance_ = std::max(widest_tolerance_, tolerance);
    std::vector<Point> floors = points;
    std::vector<Point> ceilings = points;
    for (std::size_t i = 0; i < points.size(); ++i) {
      floors[i].v -= tolerance;
      ceilings[i].v += tolerance;
    }
    const bool too_short =
        threshold::assumed_drift * (points.back().t - points.front().t) < 2 * tolerance;
    // A rate that comes from so short a time is no better known than its readings are.
    const bool assumes_rate = rate_known_ && too_short && !settings_.has_changed && scale_ == 1;
    if (std::optional<Relation> bounded =
            bounder_.bound(frame, curve, floors, ceilings, assumes_rate)) {
      piece.relation = std::move(*bounded);
    } else {
      piece.relation.estimate = frame.line(curve).never_falling();
      fit_.remark(Severity::warning, "clock.contradiction",
                  fmt::format("the rate of {} against {} jumps about, so no bound is known",
                              settings_.from.label, settings_.to.label));
    }
    return piece;
  }

  void state_assumption() {
    const double tolerance = std::max(widest_tolerance_, tolerance_);
    fit_.tolerance = tolerance;
    fit_.assumption =
        fmt::format("{} within {}; {}; no step goes unseen",
                    pulses_ ? "paired events are simultaneous" : "a snapshot reads both clocks",
                    in_words(tolerance * pace()),
                    all_constant_ ? "both run at one rate" : bounder_.assumption());
    if (stated_ > 0 && tolerance > tolerance_) {
      fit_.remark(
          Severity::warning, "clock.tolerance",
          fmt::format("the events of {} and {} contradict 'within {}', so the bounds assume {}",
                      settings_.from.label, settings_.to.label, in_words(stated_ * pace()),
                      in_words(tolerance * pace())));
    }
    if (pulses_ && settings_.from.stated_rate && settings_.to.stated_rate &&
        std::abs(scale_ - 1) > threshold::wrong_rate_drift && !settings_.has_changed) {
      remark_wrong_rate(scale_, settings_, fit_);
    }
    if (!rate_known_) {
      fit_.relation = {.estimate = fit_.relation.estimate};
      fit_.assumption = "one instant does not tell the rate of a counter";
      fit_.remark(Severity::warning, "clock.unknown_rate",
                  fmt::format("one instant relates {} to {}, which does not tell its rate",
                              settings_.from.label, settings_.to.label),
                  "Give the counter's rate with --frequency");
    } else if (pulses_ && stated_ == 0 && readings_.size() < threshold::enough_for_scatter) {
      fit_.relation = {.estimate = fit_.relation.estimate};
      fit_.assumption = "too few pairs to measure their scatter, and the rule has no 'within'";
    }
  }

  std::span<const Observation> readings_;
  const FitSettings& settings_;
  bool pulses_;
  Fit fit_;
  Bounder bounder_{settings_, fit_};
  double scale_ = 1;
  bool rate_known_ = false;
  double ticks_ = 0;
  double stated_ = 0;
  double tolerance_ = 0;
  double widest_tolerance_ = 0;
  double step_noise_ = 0;
  bool all_constant_ = true;
};

}  // namespace

Fit fit_snapshots(std::span<const Observation> snapshots, const FitSettings& settings) {
  return InstantFitter(snapshots, settings, false).run();
}

Fit fit_pulses(std::span<const Observation> pulses, const FitSettings& settings) {
  Fit fit = InstantFitter(pulses, settings, true).run();
  // The readers split a clock that was set back into epochs, so here it is a sign of false pairs.
  fit.failed = fit.failed || fit.steps_back;
  return fit;
}

Fit follow_latest_snapshot(std::span<const Observation> snapshots, const FitSettings& settings) {
  // A counter that is far from its stated rate is not in nanoseconds, and its distances are scaled.
  const double rate = usual_rate(snapshots, settings).value_or(1);
  const bool in_nanoseconds = are_of_one_kernel(settings) || std::abs(rate - 1) < 0.1;
  const double drift = in_nanoseconds ? 0 : rate - 1;

  std::vector<Knot> taken;
  for (const Observation& snapshot : snapshots) {
    taken.push_back({snapshot.from, snapshot.to});
  }
  Fit fit{.rejected = std::vector<bool>(snapshots.size()),
          .assumption = "Perfetto's rule follows the latest snapshot, and knows no drift",
          .steps_back = !std::ranges::is_sorted(taken, {}, &Knot::x)};
  std::ranges::stable_sort(taken, {}, &Knot::x);

  constexpr double far = 0x1p50;
  const Time start = moved(taken[0].x, -far);
  std::vector<Knot> knots{{start, Line{taken[0], drift}(start)}};
  for (std::size_t i = 0; i < taken.size(); ++i) {
    const Time end = i + 1 < taken.size() ? moved(taken[i + 1].x, -1) : moved(taken[i].x, far);
    if (end >= taken[i].x) {
      knots.insert(knots.end(), {taken[i], {end, Line{taken[i], drift}(end)}});
    }
  }
  fit.relation.estimate = Polyline(std::move(knots));
  return fit;
}

}  // namespace tracebraid::clock
