// Fits messages between two clocks. A message that `from` sent is a ceiling on the offset, and one
// that it received is a floor. Most are slow and say little, so the estimate is a curve through the
// fastest message of each run in each direction, midway between the two. Long runs give faster
// messages and short ones follow wander: runs grow until there are just enough for the curve that
// they call for.
//
// A false pair can look faster than any message could be. Pairs that stand apart from the others
// on the fast side are therefore suspects. They take no part in the fit, which only widens its
// bounds, and are rejected if they contradict it.

#include <fmt/core.h>

#include "clock/fit/piece.hpp"
#include "clock/fit/spline.hpp"

namespace tracebraid::clock {
namespace {

/// The messages of one direction, in order of time.
struct Lane {
  double side = 1;  ///< 1 for ceilings and -1 for floors: `side * v` grows with the latency.
  std::vector<Point> points;
  std::vector<std::uint32_t> numbers;  ///< Their places among the observations.

  [[nodiscard]] std::size_t size() const { return points.size(); }
};
using Lanes = std::array<Lane, 2>;

/// Keeps those for which `is_suspect(i)` is false.
template <typename Predicate>
void set_aside(Lane& lane, std::vector<std::uint32_t>& suspects, Predicate is_suspect) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < lane.size(); ++i) {
    if (is_suspect(i)) {
      suspects.push_back(lane.numbers[i]);
    } else {
      lane.points[kept] = lane.points[i];
      lane.numbers[kept++] = lane.numbers[i];
    }
  }
  lane.points.resize(kept);
  lane.numbers.resize(kept);
}

/// Each message's latency, but for a constant, as far as `curve` has the offset right.
template <typename Curve>
std::vector<double> delays_of(const Lane& lane, const Curve& curve) {
  std::vector<double> delays;
  delays.reserve(lane.size());
  for (const Point point : lane.points) {
    delays.push_back(lane.side * (point.v - curve(point.t)));
  }
  return delays;
}

/// Adds the fastest message of each run of about `length`. It weighs less where the next fastest
/// are far behind, as in congestion.
void add_fastest(const Lane& lane, std::span<const double> delays, std::size_t length, double side,
                 std::vector<Sample>& samples) {
  const std::size_t runs = std::min(lane.size(), std::max<std::size_t>(lane.size() / length, 3));
  std::vector<double> spreads;
  std::vector<double> scratch;
  for (std::size_t run = 0; run < runs; ++run) {
    const auto first = delays.begin() + run * lane.size() / runs;
    const auto end = delays.begin() + (run + 1) * lane.size() / runs;
    const auto fastest = std::min_element(first, end);
    samples.push_back({lane.points[fastest - delays.begin()], 1, side});
    scratch.assign(first, end);
    spreads.push_back(quantile(scratch, 4.0 / static_cast<double>(scratch.size())) - *fastest);
  }
  const double usual = 3 * median(spreads) + 1;
  for (std::size_t run = 0; run < runs; ++run) {
    const double excess = std::max(spreads[run] / usual, 1.0);
    samples[samples.size() - runs + run].weight = 1 / (excess * excess);
  }
}

/// The curve midway between the two directions' fastest messages.
struct Midline {
  Spline spline;
  double noise;  ///< How far the fastest of a run strays from its place.
};

Midline fit_midline(const Lanes& lanes, std::array<std::vector<double>, 2> delays,
                    const Spline::Shape& shape) {
  constexpr std::size_t samples_per_parameter = 8;
  const bool two_way = lanes[0].size() != 0 && lanes[1].size() != 0;
  const std::size_t total = lanes[0].size() + lanes[1].size();
  const double seconds = (shape.last - shape.first) / 1e9;
  const auto most_samples = static_cast<std::size_t>(std::clamp(seconds / 2, 2048.0, 65536.0));
  for (std::size_t length = std::max<std::size_t>(total / most_samples, 4);;) {
    std::vector<Sample> samples;
    for (std::size_t i = 0; i < 2; ++i) {
      add_fastest(lanes[i], delays[i], length, two_way ? lanes[i].side : 0, samples);
    }
    std::ranges::stable_sort(samples, {}, [](const Sample& sample) { return sample.point.t; });
    Spline spline = Spline::fit(samples, shape);
    const std::size_t longest = total / (samples_per_parameter * (spline.parameters() + 1));
    if (2 * longest < 3 * length) {
      std::vector<double> errors;
      errors.reserve(samples.size());
      for (const Sample& sample : samples) {
        errors.push_back(std::abs(spline.residual(sample)));
      }
      return {std::move(spline), median(std::move(errors))};
    }
    length = std::min(longest, 4 * length);
    delays = {delays_of(lanes[0], spline), delays_of(lanes[1], spline)};
  }
}

/// The stretches of time that hold a step: most messages after it contradict most before it.
void find_steps(const Lane& before, const Lane& after, double slope, double noise, double wander,
                std::vector<std::pair<double, double>>& found) {
  constexpr std::size_t window = 5;
  constexpr double unknown_drift = 200e-6;
  std::size_t next = 0;
  for (std::size_t i = 0; i + window <= before.size(); ++i) {
    while (next < after.size() && after.points[next].t <= before.points[i + window - 1].t) {
      ++next;
    }
    if (next + window > after.size()) {
      break;
    }
    const auto level = [slope](const Lane& lane, std::size_t first) {
      std::array<Point, window> points;
      for (std::size_t k = 0; k < window; ++k) {
        const Point point = lane.points[first + k];
        points[k] = {point.t, point.v - slope * point.t};
      }
      return middle_point(points);
    };
    const Point a = level(before, i);
    const Point b = level(after, next);
    const double length = std::max(b.t - a.t + std::min(b.v - a.v, 0.0), 0.0);
    if (before.side * (b.v - a.v) > noise + (unknown_drift + wander * length) * length) {
      found.emplace_back(before.points[i].t, after.points[next + window - 1].t);
    }
  }
}

class MessageFitter {
public:
  MessageFitter(std::span<const Observation> messages, const FitSettings& settings)
      : messages_(messages), settings_(settings) {
    fit_.rejected.resize(messages.size());
    order_.resize(messages.size());
    for (std::uint32_t i = 0; i < messages.size(); ++i) {
      order_[i] = i;
    }
    std::ranges::stable_sort(order_, {}, [&](std::uint32_t i) { return messages[i].from; });
  }

  Fit run() && {
    choose_scale();
    std::vector<Piece> pieces;
    for (const std::span<const std::uint32_t> part : cut_at_steps()) {
      if (std::optional<Piece> piece = fit_part(part)) {
        pieces.push_back(std::move(*piece));
        continue;
      }
      // A few pairs that step away and fit no clock are a run of false ones.
      constexpr std::size_t longest_false_run = 32;
      fit_.failed = fit_.failed || part.size() > longest_false_run;
      for (const std::uint32_t i : part) {
        fit_.rejected[i] = true;
      }
    }
    if (fit_.failed || pieces.empty()) {
      return {.failed = true};
    }
    stitch(std::move(pieces), scale_, settings_, fit_);
    // A step makes only one direction impossible; the other merely looks slow.
    for (const Direction direction : {Direction::sent, Direction::received}) {
      std::vector<std::uint32_t> lane = order_;
      std::erase_if(lane, [&](std::uint32_t i) { return messages_[i].direction != direction; });
      doubt_rejected_ends(messages_, lane, settings_, fit_);
    }
    const auto rejected = std::count(fit_.rejected.begin(), fit_.rejected.end(), true);
    fit_.failed = 3 * rejected > std::ssize(messages_) || fit_.steps_back;
    state_assumption();
    return std::move(fit_);
  }

private:
  [[nodiscard]] Knot knot(std::uint32_t i) const { return {messages_[i].from, messages_[i].to}; }
  [[nodiscard]] double least_latency(const Observation& message) const {
    const double stated = trust_margins_ ? static_cast<double>(message.margin) : 0;
    return stated / settings_.pace_of_to(scale_) - message.doubt(scale_);
  }
  [[nodiscard]] double ticks() const {
    return settings_.from.resolution * scale_ + settings_.to.resolution;
  }

  [[nodiscard]] Lanes lanes_of(std::span<const std::uint32_t> part, const Frame& frame) const {
    Lanes lanes{Lane{.side = 1}, Lane{.side = -1}};
    for (const std::uint32_t i : part) {
      const Observation& message = messages_[i];
      Lane& lane = lanes[message.direction == Direction::sent ? 0 : 1];
      Point point = frame.point(message.from, message.to);
      point.v -= lane.side * least_latency(message);
      lane.points.push_back(point);
      lane.numbers.push_back(i);
    }
    return lanes;
  }

  /// Takes the rate from the messages if it is not stated, or if both directions deny the stated.
  void choose_scale() {
    const Lanes lanes = lanes_of(order_, {knot(order_[0])});
    const double sent = 1 + robust_slope(lanes[0].points);
    const double received = 1 + robust_slope(lanes[1].points);
    const double measured = lanes[0].size() >= lanes[1].size() ? sent : received;
    rate_known_ = settings_.from.stated_rate && settings_.to.stated_rate;
    const bool denied = rate_known_ && std::min(lanes[0].size(), lanes[1].size()) >= 8 &&
                        std::abs(sent / received - 1) < 0.01 && std::abs(measured - 1) > 0.05;
    if (measured > 0 && (denied || !rate_known_)) {
      scale_ = measured;
      rate_known_ = false;
    }
    if (denied) {
      remark_wrong_rate(measured, settings_, fit_);
    }
  }

  /// The messages between the steps, without those so close to one that their side is in doubt.
  [[nodiscard]] std::vector<std::span<const std::uint32_t>> cut_at_steps() const {
    const Frame frame{knot(order_[0]), scale_};
    const Lanes lanes = lanes_of(order_, frame);
    const double slope = robust_slope(lanes[lanes[0].size() >= lanes[1].size() ? 0 : 1].points);
    std::vector<std::pair<double, double>> found;
    // A 'min' that is too long must not pass for a step.
    const auto margins =
        2 * static_cast<double>(std::ranges::max(messages_, {}, &Observation::margin).margin);
    for (std::size_t i = 0; i < 2; ++i) {
      find_steps(lanes[i], lanes[1 - i], slope, ticks() + margins / settings_.pace_of_to(scale_),
                 settings_.per_nanosecond(settings_.max_wander, scale_), found);
    }
    std::ranges::sort(found);

    const auto time_of = [&](std::uint32_t i) { return frame.point(messages_[i].from, 0).t; };
    std::vector<std::span<const std::uint32_t>> parts;
    auto start = order_.begin();
    for (std::size_t i = 0; i < found.size();) {
      auto [first, last] = found[i];
      for (; i < found.size() && found[i].first < last; ++i) {
        first = found[i].first;
        last = std::min(last, found[i].second);
      }
      const auto end = std::ranges::upper_bound(order_, first, {}, time_of);
      if (start < end) {
        parts.emplace_back(start, end);
      }
      start = std::ranges::lower_bound(order_, last, {}, time_of);
    }
    parts.emplace_back(start, order_.end());
    // Steps all over are no steps: the pairs are false, which the fit of the whole will show.
    const bool credible = parts.size() <= std::clamp<std::size_t>(order_.size() / 64, 2, 1024);
    return credible ? parts : std::vector<std::span<const std::uint32_t>>{order_};
  }

  /// Sets the suspects aside and fits the rest.
  Midline fit_core(Lanes& lanes, std::vector<std::uint32_t>& suspects, bool screen) const {
    constexpr std::size_t enough_to_screen = 8;
    Spline::Shape shape{HUGE_VAL, -HUGE_VAL, ticks() / 8, rate_known_};
    std::array<std::vector<double>, 2> delays;
    for (std::size_t i = 0; i < 2; ++i) {
      Lane& lane = lanes[i];
      delays[i] = delays_of(lane, Trend(lane.points));
      if (screen && lane.size() >= enough_to_screen) {
        std::vector<double> ranked = delays[i];
        const double fast = quantile(ranked, 0.2);
        const double too_fast = fast - 6 * (quantile(ranked, 0.6) - fast) - ticks();
        set_aside(lane, suspects, [&](std::size_t k) { return delays[i][k] < too_fast; });
        std::erase_if(delays[i], [&](double delay) { return delay < too_fast; });
      }
      if (lane.size() != 0) {
        shape.first = std::min(shape.first, lane.points.front().t);
        shape.last = std::max(shape.last, lane.points.back().t);
      }
    }
    Midline midline = fit_midline(lanes, std::move(delays), shape);
    const double too_fast = midline.spline.gap() - 20 * midline.noise - ticks();
    for (Lane& lane : lanes) {
      if (lane.size() >= 2 * enough_to_screen) {
        const std::vector<double> latencies = delays_of(lane, midline.spline);
        set_aside(lane, suspects, [&](std::size_t k) { return latencies[k] < too_fast; });
      }
    }
    return midline;
  }

  std::optional<Relation> bound_core(Lanes lanes, const Frame& frame, const Spline& midline) {
    std::vector<Point> estimate = midline.outline();
    const bool two_way = lanes[0].size() != 0 && lanes[1].size() != 0;
    bool too_short = false;
    if (two_way) {
      const double length = std::min(lanes[0].points.back().t - lanes[1].points.front().t,
                                     lanes[1].points.back().t - lanes[0].points.front().t);
      too_short = length < 200 * (std::abs(midline.gap()) + ticks());
    } else {
      // The fastest message is taken to have had no more than the least latency.
      const Lane& lane = lanes[lanes[0].size() != 0 ? 0 : 1];
      const double fastest = std::ranges::min(delays_of(lane, midline));
      for (Point& point : estimate) {
        point.v += lane.side * (fastest - 2);
      }
      one_way_ = lane.side;
    }
    // The event at the receiving end happened up to a tick after its reading.
    for (Point& ceiling : lanes[0].points) {
      ceiling.v += settings_.to.resolution;
    }
    for (Point& floor : lanes[1].points) {
      floor.v -= settings_.from.resolution * scale_;
    }
    return bounder_.bound(frame, estimate, lanes[1].points, lanes[0].points,
                          rate_known_ && too_short);
  }

  [[nodiscard]] bool contradicts(const Observation& message, const Relation& relation) const {
    const bool sent = message.direction == Direction::sent;
    const Time limit = (sent ? relation.lower : relation.upper)(message.from);
    const bool open = limit == infinitely_early || limit == infinitely_late;
    const Time time = open ? relation.estimate(message.from) : limit;
    const double early =
        sent ? minus(time, message.to) - settings_.to.resolution : minus(message.to, time);
    return early > message.doubt(scale_);
  }

  std::optional<Relation> relate(std::span<const std::uint32_t> part, const Frame& frame,
                                 std::vector<std::uint32_t>& suspects, bool screen) {
    Lanes lanes = lanes_of(part, frame);
    const Midline midline = fit_core(lanes, suspects, screen);
    const auto has_margin = [&](std::uint32_t i) { return messages_[i].margin > 0; };
    if (trust_margins_ && midline.spline.gap() < -ticks() &&
        std::ranges::any_of(part, has_margin)) {
      trust_margins_ = false;
      fit_.remark(Severity::warning, "clock.latency",
                  fmt::format("round trips between {} and {} are {} shorter than the rule's 'min' "
                              "allows, so the bounds do without it",
                              settings_.from.label, settings_.to.label,
                              in_words(-2 * midline.spline.gap())));
      suspects.clear();
      return relate(part, frame, suspects, screen);
    }
    return bound_core(std::move(lanes), frame, midline.spline);
  }

  std::optional<Piece> fit_part(std::span<const std::uint32_t> part) {
    const Frame frame{knot(part[part.size() / 2]), scale_};
    std::vector<std::uint32_t> suspects;
    std::optional<Relation> relation = relate(part, frame, suspects, true);
    if (!relation) {
      return std::nullopt;
    }
    std::size_t cleared = 0;
    for (const std::uint32_t i : suspects) {
      fit_.rejected[i] = contradicts(messages_[i], *relation);
      cleared += fit_.rejected[i] ? 0 : 1;
    }
    // So many fast messages that contradict nothing are real, as on a mostly congested link.
    if (cleared >= std::max<std::size_t>(part.size() / 200, 5) && one_way_ == 0) {
      std::vector<std::uint32_t> kept(part.begin(), part.end());
      std::erase_if(kept, [&](std::uint32_t i) { return fit_.rejected[i]; });
      if (std::optional<Relation> tighter = relate(kept, frame, suspects, false)) {
        relation = std::move(tighter);
      }
    }
    const auto on_curve = [&](std::uint32_t i) {
      return Knot{messages_[i].from, relation->estimate(messages_[i].from)};
    };
    return Piece{*relation, on_curve(part.front()), on_curve(part.back())};
  }

  void state_assumption() {
    std::int64_t least = end_of_time;
    for (const Observation& message : messages_) {
      least = std::min(least, trust_margins_ ? message.margin : 0);
    }
    fit_.assumption =
        fmt::format("the kept pairs are true; {}; {}; no step goes unseen",
                    least == 0 ? "no message arrives before it is sent"
                               : "a message takes at least " + in_words(static_cast<double>(least)),
                    bounder_.assumption());
    if (one_way_ != 0) {
      fit_.remark(
          Severity::warning, "clock.one_way",
          fmt::format("messages go only from {} to {}, so the offset is bounded on one side "
                      "only; it is placed as if the fastest took {}",
                      (one_way_ > 0 ? settings_.from : settings_.to).label,
                      (one_way_ > 0 ? settings_.to : settings_.from).label,
                      least == 0 ? "no time" : in_words(static_cast<double>(least))),
          "Add a rule for messages in the other direction");
    }
  }

  std::span<const Observation> messages_;
  const FitSettings& settings_;
  std::vector<std::uint32_t> order_;
  Fit fit_;
  Bounder bounder_{settings_, fit_};
  double scale_ = 1;
  bool rate_known_ = true;
  bool trust_margins_ = true;
  double one_way_ = 0;  // The side of the only lane, if a piece has but one.
};

}  // namespace

Fit fit_messages(std::span<const Observation> messages, const FitSettings& settings) {
  return MessageFitter(messages, settings).run();
}

}  // namespace tracebraid::clock
