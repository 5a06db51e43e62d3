#include "clock/fit/piece.hpp"

#include <fmt/core.h>

#include "base/units.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// `before` up to `leave`, and `after` from `join` on. Between them lies a straight line, or else
/// the constant `between`.
Polyline splice(const Polyline& before, Time leave, Time join, const Polyline& after,
                std::optional<Time> between = {}) {
  std::vector<Knot> knots;
  before.copy_part(infinitely_early, leave, knots);
  if (between && minus(join, leave) > 1) {
    knots.insert(knots.end(), {{leave + 1, *between}, {join - 1, *between}});
  }
  after.copy_part(std::max(join, moved(leave, 1)), infinitely_late, knots);
  return Polyline(std::move(knots));
}

/// Covers the stretches of at least `length` inside `window` in which `clock` stamps nothing.
std::optional<TimeSpan> silences_of(const FitClock& clock, TimeSpan window, double length) {
  const std::vector<TimeSpan> all = clock.find_silences(window, moved(1, length));
  return all.empty() ? std::nullopt : std::optional(TimeSpan{all.front().first, all.back().last});
}

/// Where on `from` a step of `size` can lie. A clock that ran on through a suspend of its machine
/// stamps nothing meanwhile, so the step lies in a silence of that clock.
TimeSpan locate_step(Knot before, Knot after, double size, double scale,
                     const FitSettings& settings) {
  constexpr double slack = threshold::impossible_drift;
  const TimeSpan whole{before.x, after.x};
  if (std::abs(size) < threshold::shortest_suspend_ns || !settings.one_device) {
    return whole;
  }
  const double length = std::abs(size) * (1 - slack);
  if (size < 0) {
    return silences_of(settings.from, whole, length / scale).value_or(whole);
  }
  const std::optional<TimeSpan> silence = silences_of(settings.to, {before.y, after.y}, length);
  if (!silence) {
    return whole;
  }
  const TimeSpan found{moved(before.x, minus(silence->first, before.y) * (1 - slack) / scale),
                       moved(after.x, minus(silence->last, after.y) * (1 - slack) / scale)};
  return found.first < found.last ? found : whole;
}

/// Joins `next` on across a step in which neither clock went back.
void join_forward(Piece& whole, const Piece& next, double scale, const FitSettings& settings,
                  Fit& fit) {
  Relation& before = whole.relation;
  const Relation& after = next.relation;
  const double size = minus(next.first.y, whole.last.y) - minus(next.first.x, whole.last.x) * scale;
  const TimeSpan unsure = locate_step(whole.last, next.first, size, scale, settings);
  const double both_ran =
      std::clamp(minus(after.estimate(unsure.last), before.estimate(unsure.first)) / scale, 0.0,
                 minus(unsure.last, unsure.first));
  const Time begin = before.estimate(moved(unsure.first, std::floor(both_ran / 2)));
  fit.changes.push_back({size > 0 ? Change::Kind::stop : Change::Kind::jump,
                         {begin, moved(begin, std::max(size, 0.0))},
                         std::abs(size)});
  before.estimate = splice(before.estimate, moved(unsure.first, std::floor(both_ran / 2)),
                           moved(unsure.last, -std::floor(both_ran / 2)), after.estimate)
                        .never_falling();
  splice_limits(before, unsure, after);
  remark_step(size, settings, fit);
}

/// Joins `next` on after the clock `from` was set back, so that some readings came twice.
void join_repeated(Piece& whole, const Piece& next, double scale, const FitSettings& settings,
                   Fit& fit) {
  Relation& before = whole.relation;
  const Relation& after = next.relation;
  const double unseen = std::max(minus(next.first.y, whole.last.y), 0.0) / scale + 1;
  const TimeSpan unsure{moved(next.first.x, -unseen), moved(whole.last.x, unseen)};
  const auto halfway = [](Time a, Time b) { return moved(a, minus(b, a) / 2); };
  if (next.last.x < whole.first.x) {
    // It went back by more than it ran: a reading most likely belongs to the nearer snapshots.
    const Time border = halfway(next.last.x, whole.first.x);
    const Polyline swapped = splice(after.estimate, border, border, before.estimate);
    before.estimate = splice(splice(before.estimate, unsure.first, unsure.first, swapped),
                             moved(unsure.last, -1), unsure.last, after.estimate);
  } else {
    const Time border = halfway(next.first.x, whole.last.x);
    before.estimate = splice(before.estimate, border, border, after.estimate);
  }
  splice_limits(before, unsure, after);
  fit.steps_back = true;
  fit.remark(
      Severity::warning, "clock.stepped_back",
      fmt::format("{} was set back by about {}; readings that it showed twice have no bound",
                  settings.from.label, in_words(minus(whole.last.x, next.first.x) + unseen)));
}

/// Joins `next` on after the clock `to` was set back. The timeline must not follow it there.
void join_continued(Piece& whole, const Piece& next, const FitSettings& settings, Fit& fit) {
  Relation& before = whole.relation;
  const Time border = whole.last.x;
  const Time step = saturated(Int128{before.estimate(border)} - next.relation.estimate(border));
  before.estimate = splice(before.estimate, border, border,
                           compose(Polyline::shift(step), next.relation.estimate));
  splice_limits(before, {border, border}, {});
  fit.steps_back = true;
  fit.remark(Severity::warning, "clock.target_stepped_back",
             fmt::format("{} was set back by {}; {} runs on without that step, and with no bound",
                         settings.to.label, format_duration(step), settings.from.label),
             "Choose a steady clock with --reference");
}

}  // namespace

std::string in_words(double nanoseconds) { return format_duration(moved(0, nanoseconds)); }

SmoothSpan smooth_span_of(const Piece& piece, double wander, const FitSettings& settings) {
  const double rate = std::max(1 / piece.speed(), 1.0) * (1 + threshold::wrong_rate_drift);
  return {{piece.first.x, piece.last.x},
          settings.per_nanosecond(wander, 1 / piece.speed()) * rate * rate};
}

double tick_of_from(const Frame& frame, std::span<const Point> estimate,
                    const FitSettings& settings) {
  double steepest = 0;
  for (std::size_t i = 1; i < estimate.size(); ++i) {
    if (const double run = estimate[i].t - estimate[i - 1].t; run > 0) {
      steepest = std::max(steepest, (estimate[i].v - estimate[i - 1].v) / run);
    }
  }
  return settings.from.resolution * frame.scale * (1 + std::min(steepest, 1.0));
}

Knot Frame::knot(Point point) const {
  const Time x = moved(origin.x, point.t / scale);
  return {x, moved(origin.y, minus(x, origin.x) * scale + point.v)};
}

Polyline Frame::line(std::span<const Point> points) const {
  std::vector<Knot> knots;
  for (const Point point : points) {
    knots.push_back(knot(point));
  }
  return Polyline(std::move(knots));
}

Polyline Frame::limit(const std::vector<Point>& corners, double margin, Time beyond) const {
  if (corners.empty()) {
    return Polyline::constant(beyond);
  }
  std::vector<Knot> knots;
  knots.reserve(corners.size() + 4);
  for (const Point corner : corners) {
    knots.push_back(knot({corner.t, corner.v + margin}));
  }
  const TimeSpan known{knots.front().x, knots.back().x};
  knots.insert(knots.begin(), {{moved(known.first, -2), beyond}, {moved(known.first, -1), beyond}});
  knots.insert(knots.end(), {{moved(known.last, 1), beyond}, {moved(known.last, 2), beyond}});
  return Polyline(std::move(knots));
}

std::optional<Relation> Bounder::bound(const Frame& frame, std::span<const Point> estimate,
                                       std::span<const Point> floors,
                                       std::span<const Point> ceilings, bool assume_drift) {
  const auto envelope_for = [&](double wander) {
    return Envelope(floors, ceilings,
                    {settings_.per_nanosecond(wander, frame.scale),
                     assume_drift ? threshold::assumed_drift : HUGE_VAL});
  };

  double wander = settings_.max_wander;
  Envelope envelope = envelope_for(wander);
  if (!envelope.is_consistent()) {
    assume_drift = false;
    while (!envelope_for(wander).is_consistent()) {
      wander = std::max(2 * wander, 1e-3);
      if (wander > threshold::credible_wander) {
        return std::nullopt;
      }
    }
    if (wander > settings_.max_wander) {
      wander *= threshold::wander_margin;
      fit_.remark(
          Severity::warning, "clock.contradiction",
          fmt::format("the evidence between {} and {} contradicts a wander of at most {:g} "
                      "ppm/s, so the bounds assume {:g} ppm/s",
                      settings_.from.label, settings_.to.label, settings_.max_wander, wander),
          "Set --max-wander to what the oscillators can do");
    }
    envelope = envelope_for(wander);
  }
  fit_.wander = std::max(fit_.wander, wander);
  assumed_drift_ = assumed_drift_ || assume_drift;

  // An event happens up to a tick after its reading.
  const double tick = tick_of_from(frame, estimate, settings_);
  Relation relation{frame.line(estimate), frame.limit(envelope.floor(), -2, infinitely_early),
                    frame.limit(envelope.ceiling(), tick + 2, infinitely_late)};
  relation.confine();
  relation.estimate = relation.estimate.never_falling();
  return relation;
}

std::string Bounder::assumption() const {
  return fmt::format(
      "the rate changes by at most {:g} ppm/s{}", std::max(fit_.wander, settings_.max_wander),
      assumed_drift_
          ? fmt::format(" and is within {:g} ppm of the expected", threshold::assumed_drift * 1e6)
          : "");
}

void stitch(std::vector<Piece> pieces, double scale, const FitSettings& settings, Fit& fit) {
  // Runs of pieces in which `from` does not go back.
  std::vector<Piece> epochs;
  bool continued = false;
  for (const Piece& piece : pieces) {
    fit.smooth_spans.push_back(smooth_span_of(piece, fit.wander, settings));
  }
  for (Piece& piece : pieces) {
    if (epochs.empty() || piece.first.x < epochs.back().last.x) {
      epochs.push_back(std::move(piece));
      continue;
    }
    Piece& whole = epochs.back();
    continued = continued || piece.first.y < whole.last.y;
    if (continued) {
      join_continued(whole, piece, settings, fit);
    } else {
      join_forward(whole, piece, scale, settings, fit);
    }
    whole.last = piece.last;
  }
  Piece& whole = epochs.front();
  for (std::size_t i = 1; i < epochs.size(); ++i) {
    join_repeated(whole, epochs[i], scale, settings, fit);
    whole.first.x = std::min(whole.first.x, epochs[i].first.x);
    whole.last = {std::max(whole.last.x, epochs[i].last.x), epochs[i].last.y};
  }
  fit.relation = std::move(whole.relation);
  if (fit.steps_back) {
    fit.smooth_spans.clear();
  }
}

void splice_limits(Relation& before, TimeSpan unsure, const Relation& after) {
  before.lower = splice(before.lower, unsure.first, unsure.last, after.lower, infinitely_early);
  before.upper = splice(before.upper, unsure.first, unsure.last, after.upper, infinitely_late);
}

void remark_step(double size, const FitSettings& settings, Fit& fit) {
  fit.remark(Severity::note, "clock.step",
             fmt::format("{} gains {} on {} in one step, as in a halt or a suspend; events that "
                         "fit either side of a step have a wide bound or none",
                         (size > 0 ? settings.to : settings.from).label, in_words(std::abs(size)),
                         (size > 0 ? settings.from : settings.to).label));
}

void remark_wrong_rate(double scale, const FitSettings& settings, Fit& fit) {
  fit.remark(Severity::warning, "clock.wrong_rate",
             fmt::format("{} runs at {:.4g} times its stated rate, measured against {}",
                         settings.from.label, 1 / scale, settings.to.label),
             "The fit allows for that; --frequency corrects the trace");
}

}  // namespace tracebraid::clock
