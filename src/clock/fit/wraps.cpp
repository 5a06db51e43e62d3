#include "clock/fit/wraps.hpp"

#include <fmt/core.h>

#include "clock/fit/piece.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// The rate of `to` over `from`, from pairs that are too close for a wrap between them, if they
/// show it better than the stated rate does.
double rate_between_wraps(std::span<const Observation> pairs, double period) {
  constexpr double shortest_run_in_periods = 1.0 / 16;
  std::vector<double> rates;
  for (std::size_t first = 0, i = 1; i < pairs.size(); ++i) {
    const double run = minus(pairs[i].from, pairs[first].from);
    if (const double rise = minus(pairs[i].to, pairs[first].to); rise >= period) {
      first = i;
    } else if (run > shortest_run_in_periods * period &&
               pairs[i].direction == pairs[first].direction) {
      rates.push_back(rise / run);
      first = i;
    }
  }
  const double rate = rates.size() < threshold::fewest_on_a_line ? 1 : median(std::move(rates));
  return rate > 0 && std::abs(rate - 1) > threshold::assumed_drift ? rate : 1;
}

/// A sleep is most likely in the longest silence.
Time likeliest_place(TimeSpan between, const FitClock& clock) {
  constexpr double parts = 64;
  const auto length_of = [](TimeSpan span) { return minus(span.last, span.first); };
  const std::vector<TimeSpan> silences =
      clock.find_silences(between, moved(1, length_of(between) / parts));
  const TimeSpan longest = silences.empty() ? between : std::ranges::max(silences, {}, length_of);
  return moved(longest.first, std::floor(length_of(longest) / 2));
}

}  // namespace

void doubt_shared_sleeps(std::span<const Observation> pairs, const FitSettings& settings,
                         Fit& fit) {
  const double period = std::min(settings.from.wrap_period, settings.to.wrap_period);
  if (period == 0) {
    return;
  }
  const double spacing =
      minus(pairs.back().from, pairs.front().from) / static_cast<double>(pairs.size());
  const double odd = std::max(threshold::odd_silence_share * period,
                              threshold::shared_sleep_in_spacings * spacing);
  for (std::size_t i = 1; i < pairs.size(); ++i) {
    if (const TimeSpan gap{pairs[i - 1].from, pairs[i].from}; minus(gap.last, gap.first) > odd) {
      Relation& relation = fit.relation;
      const Relation whole = relation;
      splice_limits(relation, {gap.first, gap.first},
                    {whole.estimate, Polyline::constant(whole.lower(gap.first)),
                     Polyline::constant(whole.upper(gap.last))});
      splice_limits(relation, {gap.last - 1, gap.last}, whole);
      std::erase_if(fit.smooth_spans,
                    [gap](const SmoothSpan& smooth) { return smooth.span.overlaps(gap); });
    }
  }
}

HiddenWraps::HiddenWraps(std::span<Observation> pairs, const FitSettings& settings) {
  const double period = settings.from.wrap_period;
  // Any step is close to a whole number of short periods.
  if (period < 16 * threshold::wrap_tolerance_ns) {
    return;
  }
  const double rate = rate_between_wraps(pairs, period);
  double wraps = 0;
  for (std::size_t i = 1; i < pairs.size(); ++i) {
    const double passed = minus(pairs[i].to, pairs[i - 1].to) / rate;
    const double hidden = passed - minus(pairs[i].from, pairs[i - 1].from);
    const double count = std::round(hidden / period);
    const double tolerance = threshold::wrap_tolerance_ns + settings.ticks(1) +
                             threshold::assumed_drift * std::abs(passed);
    // After a false pair, the next falls back.
    const bool lasts = i + 1 == pairs.size() || minus(pairs[i + 1].to, pairs[i].to) > -period / 2;
    const bool was_false = i >= 2 && minus(pairs[i - 1].to, pairs[i - 2].to) < -period / 2;
    if (count >= 1 && std::abs(hidden - count * period) < tolerance && lasts && !was_false &&
        minus(pairs[i].from, pairs[i - 1].from) > 1) {
      sleeps_.push_back({{pairs[i - 1].from, pairs[i].from},
                         moved(0, wraps * period),
                         moved(0, (wraps + count) * period)});
      wraps += count;
    }
  }
  for (Observation& pair : pairs) {
    pair.from = unwrapped(pair.from);
  }
}

Time HiddenWraps::unwrapped(Time shown) const {
  const auto next = std::ranges::partition_point(
      sleeps_, [shown](const Sleep& sleep) { return sleep.between.last <= shown; });
  return next == sleeps_.begin() ? shown : saturated(Int128{shown} + next[-1].after);
}

std::vector<SmoothSpan> HiddenWraps::shown_spans(std::span<const SmoothSpan> spans) const {
  std::vector<SmoothSpan> shown;
  for (std::size_t i = 0; i <= sleeps_.size(); ++i) {
    const Time added = i == 0 ? 0 : sleeps_[i - 1].after;
    const TimeSpan awake{i == 0 ? infinitely_early : sleeps_[i - 1].between.last,
                         i == sleeps_.size() ? infinitely_late : sleeps_[i].between.first};
    for (const SmoothSpan& smooth : spans) {
      const TimeSpan span{std::max(saturated(Int128{smooth.span.first} - added), awake.first),
                          std::min(saturated(Int128{smooth.span.last} - added), awake.last)};
      if (span.first < span.last) {
        shown.push_back({span, smooth.bend});
      }
    }
  }
  return shown;
}

void HiddenWraps::wrap(Fit& fit, const FitSettings& settings) const {
  if (sleeps_.empty()) {
    return;
  }
  // Between the two pairs, the lower limit has the wraps still to come, and the upper has had them.
  std::array<std::vector<Knot>, 3> knots;
  const auto add = [&](std::size_t line, Time x, Time added) {
    knots[line].push_back({x, saturated(Int128{x} + added)});
  };
  for (std::size_t line = 0; line < 3; ++line) {
    add(line, moved(sleeps_.front().between.first, -horizon), 0);
  }
  for (const Sleep& sleep : sleeps_) {
    const Time likeliest = likeliest_place(sleep.between, settings.from);
    const std::array places{likeliest, sleep.between.last - 1, sleep.between.first};
    for (std::size_t line = 0; line < 3; ++line) {
      add(line, places[line], sleep.before);
      add(line, places[line] + 1, sleep.after);
    }
    const Polyline& estimate = fit.relation.estimate;
    fit.changes.push_back({Change::Kind::wraps,
                           {estimate(saturated(Int128{likeliest} + sleep.before)),
                            estimate(saturated(Int128{likeliest} + sleep.after))},
                           minus(sleep.after, sleep.before)});
    fit.remark(Severity::note, "clock.hidden_wraps",
               fmt::format("{} was silent for longer than it takes to wrap, and the pairs on "
                           "either side tell how often it did",
                           settings.from.label));
  }
  for (std::size_t line = 0; line < 3; ++line) {
    add(line, moved(sleeps_.back().between.last, horizon), sleeps_.back().after);
  }
  fit.relation =
      compose(fit.relation, {Polyline(std::move(knots[0])), Polyline(std::move(knots[1])),
                             Polyline(std::move(knots[2]))});
  fit.smooth_spans = shown_spans(fit.smooth_spans);
}

}  // namespace tracebraid::clock
