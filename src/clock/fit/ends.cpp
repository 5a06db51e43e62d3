#include "clock/fit/ends.hpp"

#include <fmt/core.h>

#include "clock/fit/piece.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// The time before the first pair, or after the last.
class Outskirts {
public:
  /// `way` is -1 for the first and 1 for the last.
  Outskirts(int way, std::span<const Observation> pairs, const FitSettings& settings, Fit& fit)
      : way_(way), pairs_(pairs), settings_(settings), fit_(fit) {
    std::size_t depth = 0;
    while (is_rejected(depth)) {
      ++depth;
    }
    edge_ = {inward(depth).from, fit.relation.estimate(inward(depth).from)};
  }

  void doubt() {
    allow_for_slews();
    allow_for_a_slow_message();
    const bool has_changed = std::ranges::any_of(fit_.changes, [](const Change& change) {
      return change.kind != Change::Kind::rate ||
             std::abs(change.speed / change.usual_speed - 1) > threshold::impossible_drift;
    });
    if (has_changed) {
      open_from(edge_.x);
    }
    if (way_ < 0 ? settings_.lost_before : settings_.lost_after) {
      open_from(edge_.x, "clock.doubtful_end",
                "events with the same keys go on, but fit no offset");
    }
    doubt_rejected_pairs();
    if (!has_changed) {
      doubt_clock(settings_.from, settings_.to, edge_.x, edge_.y, 1);
      doubt_clock(settings_.to, settings_.from, edge_.y, edge_.x,
                  1 / std::max(1 + fit_.relation.estimate.line_at(edge_.x).drift, 1e-12));
    }
  }

private:
  [[nodiscard]] std::size_t index_of(std::size_t depth) const {
    return way_ < 0 ? depth : pairs_.size() - 1 - depth;
  }
  [[nodiscard]] const Observation& inward(std::size_t depth) const {
    return pairs_[index_of(depth)];
  }
  [[nodiscard]] bool is_rejected(std::size_t depth) const { return fit_.rejected[index_of(depth)]; }
  [[nodiscard]] Time outer_end(TimeSpan span) const { return way_ < 0 ? span.first : span.last; }
  [[nodiscard]] Time inner_end(TimeSpan span) const { return way_ < 0 ? span.last : span.first; }
  [[nodiscard]] static TimeSpan span_of(Time a, Time b) { return {std::min(a, b), std::max(a, b)}; }

  void open_from(Time border) {
    if (way_ < 0) {
      Relation open{.estimate = fit_.relation.estimate};
      splice_limits(open, {moved(border, -1), moved(border, -1)}, fit_.relation);
      fit_.relation = std::move(open);
    } else {
      splice_limits(fit_.relation, {border, border}, {});
    }
  }

  void open_from(Time border, std::string code, std::string_view why, std::string advice = {}) {
    open_from(border);
    const std::optional<TimeSpan> events = settings_.from.events;
    if (events && way_ * minus(outer_end(*events), border) > 0) {
      fit_.remark(
          Severity::warning, std::move(code),
          fmt::format("{} pair between {} and {}, {}, so events from there on have no bound",
                      way_ < 0 ? "before the first" : "after the last", settings_.from.label,
                      settings_.to.label, why),
          std::move(advice));
    }
  }

  /// Lets `limit` take each time beyond `border` for one that is `step` later, and `drift` of its
  /// distance.
  void widen(Polyline& limit, Time border, double step, double drift) const {
    std::vector<Knot> knots{
        {moved(border, -way_ * horizon), moved(border, -way_ * horizon)},
        {border, border},
        {moved(border, way_), moved(border, way_ + step)},
        {moved(border, way_ * horizon), moved(border, (way_ + drift) * horizon + step)}};
    if (way_ < 0) {
      std::ranges::reverse(knots);
    }
    limit = compose(limit, Polyline(std::move(knots)));
  }

  /// A clock that was slewed may be slewed again.
  void allow_for_slews() {
    if (std::ranges::count(fit_.changes, Change::Kind::rate, &Change::kind) != 0) {
      widen(fit_.relation.lower, edge_.x, 0, -threshold::impossible_drift);
      widen(fit_.relation.upper, edge_.x, 0, threshold::impossible_drift);
    }
  }

  /// A step makes one direction impossible, but the other merely looks slow.
  void allow_for_a_slow_message() {
    constexpr std::size_t enough = 64;
    if (pairs_[0].direction == Direction::simultaneous) {
      return;
    }
    std::vector<double> offsets;
    std::vector<double> latencies;
    for (std::size_t depth = 0; depth < std::min(pairs_.size(), enough); ++depth) {
      offsets.push_back(minus(inward(depth).to, fit_.relation.estimate(inward(depth).from)));
      latencies.push_back(std::abs(offsets.back()));
    }
    const double rate = 1 + fit_.relation.estimate.line_at(edge_.x).drift;
    const double slow =
        threshold::slow_end_in_latencies * (median(latencies) + settings_.ticks(rate));
    const std::size_t usual =
        std::ranges::find_if(latencies, [&](double latency) { return latency <= slow; }) -
        latencies.begin();
    if (usual != 0 && usual != latencies.size() && rate > 0) {
      widen(offsets[0] > 0 ? fit_.relation.upper : fit_.relation.lower, inward(usual).from,
            offsets[0] / rate, 0);
    }
  }

  /// The outermost pairs of a direction that are rejected may be true ones beyond a step.
  void doubt_rejected_pairs() {
    for (const Direction direction :
         {Direction::sent, Direction::received, Direction::simultaneous}) {
      bool has_rejected = false;
      for (std::size_t depth = 0; depth < pairs_.size(); ++depth) {
        if (inward(depth).direction != direction) {
          continue;
        }
        if (!is_rejected(depth)) {
          if (has_rejected) {
            open_from(inward(depth).from, "clock.doubtful_end",
                      "others contradict the rest, as they would beyond a step");
          }
          break;
        }
        has_rejected = true;
      }
    }
  }

  /// What `clock` itself says of the time beyond its last pair, which it has at `edge` and `other`
  /// at `other_edge`. One of its nanoseconds is `scale` of `from`.
  void doubt_clock(const FitClock& clock, const FitClock& other, Time edge, Time other_edge,
                   double scale) {
    const auto on_from = [&](Time time) { return moved(edge_.x, minus(time, edge) * scale); };
    const Observation& far = inward(pairs_.size() - 1);
    const TimeSpan paired = span_of(edge, &clock == &settings_.from ? far.from : far.to);
    std::optional<Time> nearest;
    for (const Time time : serious_announcements(clock, {&paired, 1})) {
      if (way_ * minus(time, edge) > 0 && (!nearest || way_ < 0)) {
        nearest = time;
      }
    }
    if (nearest) {
      const double distance = std::abs(minus(*nearest, edge));
      open_from(
          on_from(moved(*nearest, -way_ * std::min(threshold::announcement_reach_ns, distance))),
          "clock.announced_change", clock.label + " announces a sleep or another frequency",
          "Keep the matched traffic going until the traces end");
    }
    if (const std::optional<Time> border = first_chance_to_wrap(clock, other, paired, other_edge)) {
      open_from(on_from(*border), "clock.possible_wrap",
                fmt::format("a silence of {} may hide whole wraps of {}", clock.label,
                            in_words(clock.wrap_period)),
                "Keep the matched traffic going until the traces end");
    }
  }

  /// A silence shows as its length less the wraps that it hid, so any can hide some. That is taken
  /// to be possible if the other trace lasts long enough for it, and otherwise from the first
  /// silence that is longer than those between the pairs.
  [[nodiscard]] std::optional<Time> first_chance_to_wrap(const FitClock& clock,
                                                         const FitClock& other, TimeSpan paired,
                                                         Time other_edge) const {
    const double period = clock.wrap_period;
    const Time edge = outer_end(paired);
    const double beyond = clock.events ? way_ * minus(outer_end(*clock.events), edge) : 0;
    if (period == 0 || beyond <= 0) {
      return std::nullopt;
    }
    if (other.events && way_ * minus(outer_end(*other.events), other_edge) - beyond > period / 2) {
      return edge;
    }
    const double longest_usual = threshold::odd_silence_share * period;
    const double shortest_odd = longest_usual * threshold::odd_silence_share / 4;
    const double reach = std::min(period, minus(paired.last, paired.first));
    double odd = shortest_odd;
    for (const TimeSpan silence :
         clock.find_silences(span_of(edge, moved(edge, -way_ * reach)), moved(1, shortest_odd))) {
      odd = std::max(odd, threshold::odd_silence_factor * minus(silence.last, silence.first));
    }
    const std::vector<TimeSpan> silences = clock.find_silences(
        span_of(edge, outer_end(*clock.events)), moved(1, std::min(odd, longest_usual)));
    if (silences.empty()) {
      return std::nullopt;
    }
    return inner_end(way_ < 0 ? silences.back() : silences.front());
  }

  int way_;
  std::span<const Observation> pairs_;
  const FitSettings& settings_;
  Fit& fit_;
  Knot edge_;  // The outermost pair that is kept.
};

}  // namespace

std::vector<Time> serious_announcements(const FitClock& clock, std::span<const TimeSpan> steady) {
  std::array<std::size_t, 2> idle{};
  for (const Announcement announcement : clock.announcements) {
    const auto span = std::ranges::lower_bound(steady, announcement.time, {}, &TimeSpan::last);
    idle[static_cast<std::size_t>(announcement.kind)] +=
        span != steady.end() && span->contains(announcement.time) ? 1 : 0;
  }
  std::vector<Time> times;
  for (const Announcement announcement : clock.announcements) {
    if (idle[static_cast<std::size_t>(announcement.kind)] < threshold::idle_announcements) {
      times.push_back(announcement.time);
    }
  }
  return times;
}

void doubt_the_ends(std::span<const Observation> pairs, const FitSettings& settings, Fit& fit) {
  for (const int way : {-1, 1}) {
    Outskirts(way, pairs, settings, fit).doubt();
  }
}

}  // namespace tracebraid::clock
