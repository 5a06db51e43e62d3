// Fits the messages of one piece. A message that `from` sent is a ceiling on the offset, and one
// that it received is a floor. Most are slow and say little, so the estimate is a curve through the
// fastest message of each run in each direction, midway between the two. Long runs give faster
// messages and short ones follow wander: runs grow until there are just enough for the curve that
// they call for.
//
// A false pair, or a send that was stamped late, can look faster than any message could be. Pairs
// that stand apart from the bulk on the fast side are therefore suspects. They take no part in the
// fit, which only widens its bounds, and are rejected if they contradict it. The fastest of the
// rest count as no faster than the floor that many share.

#include <fmt/core.h>

#include <cassert>

#include "clock/fit/floor.hpp"
#include "clock/fit/piece.hpp"
#include "clock/fit/spline.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// The messages of one direction, in order of time.
struct Lane {
  double side = 1;  ///< 1 for ceilings and -1 for floors: `side * v` grows with the latency.
  std::vector<Point> points;
  /// How much longer than the least latency most of them take at most, if every rule says so.
  double headroom = 0;
  std::optional<Floor> floor;

  [[nodiscard]] std::size_t size() const { return points.size(); }

  /// Each message's latency, but for a constant, as far as `curve` has the offset right.
  template <typename Curve>
  [[nodiscard]] std::vector<double> delays(const Curve& curve) const {
    std::vector<double> found;
    found.reserve(size());
    for (const Point point : points) {
      found.push_back(side * (point.v - curve(point.t)));
    }
    return found;
  }

  template <typename Curve>
  void drop_faster_than(double limit, const Curve& curve) {
    std::erase_if(points, [&](Point point) { return side * (point.v - curve(point.t)) < limit; });
  }
};
using Lanes = std::array<Lane, 2>;

bool is_two_way(const Lanes& lanes) { return lanes[0].size() != 0 && lanes[1].size() != 0; }

/// The message with this share of the others from `first` to before `end` faster than it.
std::size_t of_rank(std::span<const double> delays, std::size_t first, std::size_t end,
                    double share) {
  const std::span<const double> run = delays.subspan(first, end - first);
  std::vector<double> ranked(run.begin(), run.end());
  return first + (std::ranges::find(run, quantile(ranked, share)) - run.begin());
}

/// Adds one message of each run of about `length`: the fastest, for a `share` of 0. It weighs less
/// where the next are far behind, as in congestion.
void add_samples(const Lane& lane, std::span<const double> delays, std::size_t length, double share,
                 double side, std::vector<Sample>& samples) {
  constexpr double messages_in_a_spread = 4;
  constexpr double usual_in_spreads = 3;
  const std::size_t runs = std::min(lane.size(), std::max<std::size_t>(lane.size() / length, 3));
  std::vector<double> spreads;
  for (std::size_t run = 0; run < runs; ++run) {
    const std::size_t first = run * lane.size() / runs;
    const std::size_t end = (run + 1) * lane.size() / runs;
    const std::size_t chosen = of_rank(delays, first, end, share);
    const double next = share + messages_in_a_spread / static_cast<double>(end - first);
    samples.push_back({lane.points[chosen], 1, side});
    spreads.push_back(delays[of_rank(delays, first, end, next)] - delays[chosen]);
  }
  const double usual = usual_in_spreads * median(spreads) + 1;
  for (std::size_t run = 0; run < runs; ++run) {
    const double excess = std::max(spreads[run] / usual, 1.0);
    samples[samples.size() - runs + run].weight = 1 / (excess * excess);
  }
}

/// The curve midway between the two directions' fast messages.
struct Midline {
  Spline spline;
  double noise;  ///< How far the sample of a run strays from its place.
};

Midline fit_midline(const Lanes& lanes, double share, Spline::Shape shape) {
  // The first runs are short enough for a knot every few seconds.
  constexpr double fewest_first_samples = 2048;
  constexpr double most_first_samples = 65536;
  constexpr std::size_t shortest_run = 4;
  std::array<std::vector<double>, 2> delays;
  for (std::size_t i = 0; i < 2; ++i) {
    delays[i] = lanes[i].delays(Trend(lanes[i].points));
    if (lanes[i].size() != 0) {
      shape.first = std::min(shape.first, lanes[i].points.front().t);
      shape.last = std::max(shape.last, lanes[i].points.back().t);
    }
  }
  const std::size_t total = lanes[0].size() + lanes[1].size();
  const auto first_samples = static_cast<std::size_t>(
      std::clamp((shape.last - shape.first) / 2e9, fewest_first_samples, most_first_samples));
  for (std::size_t length = std::max(total / first_samples, shortest_run);;) {
    std::vector<Sample> samples;
    for (std::size_t i = 0; i < 2; ++i) {
      add_samples(lanes[i], delays[i], length, share, is_two_way(lanes) ? lanes[i].side : 0,
                  samples);
    }
    std::ranges::stable_sort(samples, {}, [](const Sample& sample) { return sample.point.t; });
    Spline spline = Spline::fit(samples, shape);
    const std::size_t longest =
        total / (threshold::samples_per_parameter * (spline.parameters() + 1));
    if (2 * longest < 3 * length) {
      std::vector<double> errors;
      errors.reserve(samples.size());
      for (const Sample& sample : samples) {
        errors.push_back(std::abs(spline.residual(sample)));
      }
      return {std::move(spline), median(std::move(errors))};
    }
    length = std::min(longest, 4 * length);
    delays = {lanes[0].delays(spline), lanes[1].delays(spline)};
  }
}

/// What `max` says of the other side: in each run, a fast message took no longer than that.
std::vector<Point> opposite_limits(const Lane& lane, std::span<const double> delays,
                                   double distance) {
  constexpr double safe_share = 0.25;
  const std::size_t runs = std::max<std::size_t>(lane.size() / threshold::messages_for_max, 3);
  const double usual = median({delays.begin(), delays.end()});
  std::vector<Point> limits;
  for (std::size_t run = 0; run < runs && lane.size() >= runs; ++run) {
    const std::size_t first = run * lane.size() / runs;
    const std::size_t end = (run + 1) * lane.size() / runs;
    const std::size_t i =
        of_rank(delays, first, end, end - first < threshold::messages_for_max ? 0 : safe_share);
    const double congestion = std::max(delays[i] - usual, 0.0);
    limits.push_back({lane.points[i].t, lane.points[i].v - lane.side * (distance + congestion)});
  }
  return limits;
}

class MessageFitter {
public:
  MessageFitter(std::span<const Observation> messages, const FitSettings& settings)
      : messages_(messages),
        settings_(settings),
        frame_{{messages[messages.size() / 2].from, messages[messages.size() / 2].to}} {
    fit_.rejected.resize(messages.size());
  }

  Fit run() && {
    choose_scale();
    if (!relate(true)) {
      return {.failed = true};
    }
    const std::size_t rejected = reject();
    // True messages contradict nothing, but one-way traffic has only the estimate to contradict.
    if (has_fast_mode_ && (rejected < threshold::fewest_late_stamps || one_way_ != 0)) {
      if (one_way_ != 0) {
        fit_.rejected.assign(messages_.size(), false);
      }
      relate(false);
    } else if (has_late_stamps_ && rejected >= threshold::fewest_late_stamps) {
      fit_.late_stamps = true;
      reject();
    }
    state_assumption();
    return std::move(fit_);
  }

private:
  [[nodiscard]] double ticks() const { return settings_.ticks(frame_.scale); }
  [[nodiscard]] bool is_coarse() const {
    return settings_.from.resolution >= threshold::coarse_tick_ns;
  }
  [[nodiscard]] double on_to(std::int64_t duration) const {
    return static_cast<double>(duration) / settings_.pace_of_to(frame_.scale);
  }
  [[nodiscard]] std::int64_t margin_of(const Observation& message) const {
    return trusts_min_ ? message.margin : std::min<std::int64_t>(message.margin, 0);
  }

  [[nodiscard]] Lanes lanes() const {
    Lanes lanes{Lane{.side = 1}, Lane{.side = -1}};
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      const Observation& message = messages_[i];
      if (!fit_.rejected[i]) {
        Lane& lane = lanes[message.direction == Direction::sent ? 0 : 1];
        const double doubt = message.doubt(frame_.scale);
        Point point = frame_.point(message.from, message.to);
        point.v -= lane.side * (on_to(margin_of(message)) - doubt);
        lane.points.push_back(point);
        const double headroom = on_to(message.longest) - on_to(margin_of(message)) + 2 * doubt;
        lane.headroom =
            std::max(lane.headroom, message.longest != 0 && trusts_max_ ? headroom : HUGE_VAL);
      }
    }
    return lanes;
  }

  /// Takes the rate from the messages if it is not stated, or if they deny the stated.
  void choose_scale() {
    constexpr std::size_t enough_for_a_rate = 8;
    const Lanes both = lanes();
    const double sent = 1 + robust_slope(both[0].points);
    const double received = 1 + robust_slope(both[1].points);
    const double measured = both[0].size() >= both[1].size() ? sent : received;
    rate_known_ = settings_.from.stated_rate && settings_.to.stated_rate;
    const bool is_sure = std::min(both[0].size(), both[1].size()) >= enough_for_a_rate &&
                         std::abs(sent / received - 1) < threshold::wrong_rate_drift / 5;
    const bool denied = rate_known_ && (is_sure || settings_.has_changed) &&
                        std::abs(measured - 1) > threshold::wrong_rate_drift;
    if (measured > 0 && (denied || !rate_known_)) {
      frame_.scale = measured;
      rate_known_ = false;
    }
    rate_known_ = rate_known_ && !settings_.has_changed;
    if (denied && !settings_.has_changed) {
      remark_wrong_rate(measured, settings_, fit_);
    }
  }

  [[nodiscard]] Spline::Shape shape() const {
    return {HUGE_VAL, -HUGE_VAL, ticks() / 8, rate_known_};
  }

  /// Finds each lane's floor, and drops the suspects below it.
  void drop_suspects(Lanes& lanes) {
    const Spline curve = fit_midline(lanes, threshold::robust_share, shape()).spline;
    for (Lane& lane : lanes) {
      if (lane.size() >= threshold::enough_for_a_floor) {
        const Floor& floor = lane.floor.emplace(lane.delays(curve), ticks() / 8);
        lane.drop_faster_than(floor.too_fast, curve);
        has_fast_mode_ = has_fast_mode_ || floor.has_fast_mode;
        has_late_stamps_ = has_late_stamps_ || floor.near_suspects >= threshold::fewest_late_stamps;
      }
    }
  }

  /// False, with the relation left as it was, if no clock explains the messages.
  bool relate(bool screen) {
    Lanes both = lanes();
    has_late_stamps_ = false;
    if (screen) {
      drop_suspects(both);
    }
    const Midline midline =
        fit_midline(both, has_late_stamps_ ? threshold::late_floor_share : 0, shape());
    if (doubt_the_rule(both, midline.spline.gap())) {
      return relate(screen);
    }
    const double too_fast =
        midline.spline.gap() - threshold::suspect_in_noises * midline.noise - ticks();
    for (Lane& lane : both) {
      if (lane.size() >= threshold::enough_for_a_floor) {
        lane.drop_faster_than(too_fast, midline.spline);
      }
    }
    std::optional<Relation> relation = bound(std::move(both), midline.spline, midline.noise);
    if (relation) {
      fit_.relation = std::move(*relation);
    }
    return relation.has_value();
  }

  /// True if the round trips disprove the rule's `min` or `max`, which is then given up.
  bool doubt_the_rule(const Lanes& lanes, double gap) {
    if (trusts_min_ && gap < -ticks() &&
        std::ranges::max(messages_, {}, &Observation::margin).margin > 0) {
      trusts_min_ = false;
      remark_round_trips(-2 * gap, "shorter than the rule's 'min'");
      return true;
    }
    const double excess = 2 * gap - lanes[0].headroom - lanes[1].headroom;
    if (is_two_way(lanes) && excess > ticks()) {
      trusts_max_ = false;
      remark_round_trips(excess, "longer than the rule's 'max'");
      return true;
    }
    return false;
  }

  void remark_round_trips(double difference, std::string_view how) {
    fit_.remark(Severity::warning, "clock.latency",
                fmt::format("round trips between {} and {} are {} {} allows, so the bounds do "
                            "without it",
                            settings_.from.label, settings_.to.label, in_words(difference), how));
  }

  /// Makes limits of a lane's points, and returns what `max` says of the other side. Sets `level`
  /// to how far from the midline the floor of their bulk lies, if they have one.
  std::vector<Point> make_limits(Lane& lane, const Spline& midline, double from_tick,
                                 std::optional<double>& level) const {
    const std::vector<double> delays = lane.delays(midline);
    std::vector<Point> opposite;
    if (lane.size() != 0 && lane.headroom != HUGE_VAL) {
      const double tick = lane.side > 0 ? from_tick : settings_.to.resolution;
      opposite = opposite_limits(lane, delays, lane.headroom + tick);
    }
    const double trusted = lane.floor ? lane.floor->trusted(delays) : -HUGE_VAL;
    // The event at the receiving end happened up to a tick after its reading.
    const double tick = lane.side > 0 ? settings_.to.resolution : from_tick;
    for (std::size_t i = 0; i < lane.size(); ++i) {
      lane.points[i].v += lane.side * (std::max(trusted - delays[i], 0.0) + tick);
    }
    level = lane.floor ? std::optional(lane.side * (trusted + tick)) : std::nullopt;
    return opposite;
  }

  std::optional<Relation> bound(Lanes lanes, const Spline& midline, double noise) {
    std::vector<Point> estimate = midline.outline();
    bool too_short = false;
    if (is_two_way(lanes)) {
      const double length = std::min(lanes[0].points.back().t - lanes[1].points.front().t,
                                     lanes[1].points.back().t - lanes[0].points.front().t);
      too_short =
          length < threshold::round_trips_for_a_rate * (std::abs(midline.gap()) + ticks()) ||
          messages_.size() < threshold::fewest_for_a_rate;
    } else {
      const Lane& lane = lanes[lanes[0].size() != 0 ? 0 : 1];
      const double distance = one_way_distance(lane, lane.delays(midline));
      for (Point& point : estimate) {
        point.v += lane.side * distance;
      }
      one_way_ = lane.side;
    }
    const double from_tick = tick_of_from(frame_, estimate, settings_);
    std::array<std::optional<double>, 2> levels;
    const std::array opposite{make_limits(lanes[0], midline, from_tick, levels[0]),
                              make_limits(lanes[1], midline, from_tick, levels[1])};
    uses_max_ = !opposite[0].empty() || !opposite[1].empty();
    for (std::size_t i = 0; i < 2; ++i) {
      std::vector<Point>& limits = lanes[1 - i].points;
      const auto middle = limits.insert(limits.end(), opposite[i].begin(), opposite[i].end());
      std::ranges::inplace_merge(limits, middle, {}, &Point::t);
    }
    std::optional<Relation> relation = bounder_.bound(frame_, estimate, lanes[1].points,
                                                      lanes[0].points, rate_known_ && too_short);
    if (relation) {
      allow_for_unseen_bends(*relation, midline, levels, from_tick);
      widen(*relation, blur(noise));
    }
    return relation;
  }

  /// A bend that is too slight to disprove the assumed wander still lets the hull cut a corner, and
  /// squeezes the limits. The midline follows it, so they are kept as far from that as the floors.
  void allow_for_unseen_bends(Relation& relation, const Spline& midline,
                              const std::array<std::optional<double>, 2>& levels,
                              double from_tick) const {
    const auto raised = [&](double height) {
      std::vector<Point> points = midline.outline();
      for (Point& point : points) {
        point.v += height;
      }
      return frame_.line(points);
    };
    if (levels[0]) {
      relation.upper = greater(relation.upper, raised(*levels[0] + from_tick));
    }
    if (levels[1]) {
      relation.lower = lesser(relation.lower, raised(*levels[1]));
    }
  }

  /// How far the floors themselves may be off: in the noise of long ticks, and where no second
  /// direction checks the first.
  [[nodiscard]] double blur(double noise) const {
    return (ticks() >= threshold::coarse_tick_ns ? threshold::tick_blur_share * ticks() : 0) +
           (one_way_ != 0 && uses_max_ ? threshold::one_way_blur_in_noises * noise : 0);
  }

  /// Where the estimate lies against the curve of a single lane: as if the fastest message had the
  /// least latency, or with a `max`, midway between that and the other limit.
  [[nodiscard]] double one_way_distance(const Lane& lane, std::vector<double> delays) const {
    constexpr double rounding = 2;
    const double fastest = std::ranges::min(delays) - rounding;
    const double middle = std::min((fastest + quantile(delays, 0.25) - lane.headroom) / 2, fastest);
    const double half_a_tick = is_coarse() ? settings_.from.resolution * frame_.scale / 2 : 0;
    return (lane.headroom == HUGE_VAL ? fastest : middle) + half_a_tick;
  }

  std::size_t reject() {
    std::size_t count = 0;
    for (std::size_t i = 0; i < messages_.size(); ++i) {
      fit_.rejected[i] = fit_.rules_out(messages_[i], settings_);
      count += fit_.rejected[i] ? 1 : 0;
    }
    return count;
  }

  void state_assumption() {
    const std::int64_t least = margin_of(std::ranges::min(messages_, {}, &Observation::margin));
    const std::int64_t longest = std::ranges::max(messages_, {}, &Observation::longest).longest;
    const std::string least_words = in_words(static_cast<double>(std::abs(least)));
    fit_.assumption = fmt::format(
        "the kept pairs are true; {}{}; {}; no step goes unseen",
        least == 0  ? "no message arrives before it is sent"
        : least > 0 ? "a message takes at least " + least_words
                    : fmt::format("a send is stamped at most {} after it arrives", least_words),
        uses_max_ ? ", and most take at most " + in_words(static_cast<double>(longest)) : "",
        bounder_.assumption());
    if (one_way_ != 0 && !uses_max_) {
      fit_.remark(
          Severity::warning, "clock.one_way",
          fmt::format("messages go only from {} to {}, so the offset is bounded on one side "
                      "only; it is placed as if the fastest took {}",
                      (one_way_ > 0 ? settings_.from : settings_.to).label,
                      (one_way_ > 0 ? settings_.to : settings_.from).label,
                      least == 0 ? "no time" : in_words(static_cast<double>(least))),
          "Add a rule for messages in the other direction, or end this one with 'max DURATION' "
          "if most messages take no longer");
    }
  }

  std::span<const Observation> messages_;
  const FitSettings& settings_;
  Frame frame_;
  Fit fit_;
  Bounder bounder_{settings_, fit_};
  bool rate_known_ = true;
  bool trusts_min_ = true;
  bool trusts_max_ = true;
  bool uses_max_ = false;
  bool has_fast_mode_ = false;
  bool has_late_stamps_ = false;
  double one_way_ = 0;  // The side of the only lane, if there is but one.
};

}  // namespace

Fit fit_messages(std::span<const Observation> messages, const FitSettings& settings) {
  assert(!messages.empty() && std::ranges::is_sorted(messages, {}, &Observation::from));
  return MessageFitter(messages, settings).run();
}

}  // namespace tracebraid::clock
