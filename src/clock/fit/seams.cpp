// Between two pieces, the estimate follows the first up to where the two cross, and then the
// second. If they do not cross there, one clock stood still, and the estimate jumps or waits.
//
// Where the pieces stay close, as around a slew, the truth is within the limits of one of them.
// Where they part, nothing is assumed but that both clocks go forward: the truth is after the last
// pair of the one and before the first of the other, whatever happened in between.

#include "clock/fit/seams.hpp"

#include <fmt/core.h>

#include <cassert>
#include <numeric>

#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

Polyline part_of(const Polyline& line, TimeSpan span) {
  std::vector<Knot> knots;
  line.copy_part(span.first, span.last, knots);
  return Polyline(std::move(knots));
}

/// The stretch between two pieces.
class Seam {
public:
  Seam(const Piece& before, const Piece& after, std::span<const Time> announced)
      : before_(before), after_(after), span_{before.last.x, after.first.x} {
    assert(span_.first < span_.last);
    const double first = distance_at(span_.first);
    const double last = distance_at(span_.last);
    const double length = minus(span_.last, span_.first);
    is_small_ = std::max(std::abs(first), std::abs(last)) <
                threshold::small_change_ns + 2 * threshold::impossible_drift * length;
    crosses_ = first * last < 0;
    place_ = moved(span_.first, std::floor(length * (crosses_ ? first / (first - last) : 0.5)));
    follow(announced);
    place_ = std::clamp(place_, span_.first, span_.last - 1);
  }

  /// The pieces hold as they are outside this.
  [[nodiscard]] TimeSpan span() const { return span_; }
  /// When the change was, on `to`.
  [[nodiscard]] Time time() const {
    const Time one = before_.relation.estimate(place_);
    const Time middle = moved(one, distance_at(place_) / 2);
    return std::max(std::min(middle, after_.relation.estimate(span_.last)),
                    before_.relation.estimate(span_.first));
  }

  [[nodiscard]] Relation relation() const {
    const Relation& a = before_.relation;
    const Relation& b = after_.relation;
    const Polyline level = Polyline::constant(time());
    std::vector<Knot> knots;
    lesser(part_of(a.estimate, span_), level).copy_part(span_.first, place_, knots);
    greater(part_of(b.estimate, span_), level).copy_part(place_ + 1, span_.last, knots);
    if (is_small_) {
      // A second slew may begin and end in between.
      Relation either{Polyline(std::move(knots)),
                      lesser(part_of(a.lower, span_), part_of(b.lower, span_)),
                      greater(part_of(a.upper, span_), part_of(b.upper, span_))};
      widen(either, threshold::assumed_drift * minus(span_.last, span_.first) / 2);
      return either;
    }
    return {Polyline(std::move(knots)), Polyline::constant(a.lower(span_.first)),
            Polyline::constant(b.upper(span_.last))};
  }

  /// The stop or jump, unless it is a change of rate alone, or so small that it may be wander.
  [[nodiscard]] std::optional<Change> step() const {
    const double size = distance_at(place_);
    const double bounds = static_cast<double>(before_.relation.bound_at(before_.last.x)) +
                          static_cast<double>(after_.relation.bound_at(after_.first.x));
    const double wander = threshold::impossible_drift * minus(span_.last, span_.first);
    if (crosses_ || std::abs(size) < std::max(bounds, wander) || (is_small_ && bounds < 0)) {
      return std::nullopt;
    }
    const Time begin = size > 0 ? before_.relation.estimate(place_) : time();
    return Change{size > 0 ? Change::Kind::stop : Change::Kind::jump,
                  {begin, moved(begin, std::max(size, 0.0))},
                  std::abs(size)};
  }

private:
  [[nodiscard]] double distance_at(Time x) const {
    return minus(after_.relation.estimate(x), before_.relation.estimate(x));
  }

  /// Narrows the span to the announcements in it, unless the pieces cross elsewhere.
  void follow(std::span<const Time> announced) {
    const auto first = std::ranges::lower_bound(announced, span_.first);
    const auto end = std::ranges::upper_bound(announced, span_.last);
    if (first == end) {
      return;
    }
    const TimeSpan near{std::max(span_.first, moved(*first, -threshold::announcement_reach_ns)),
                        std::min(span_.last, moved(end[-1], threshold::announcement_reach_ns))};
    if (!crosses_) {
      place_ = moved(*first, std::floor(minus(end[-1], *first) / 2));
    }
    span_ = near.contains(place_) ? near : span_;
  }

  const Piece& before_;
  const Piece& after_;
  TimeSpan span_;
  Time place_ = 0;  // The last time of `from` that is shown as before the change.
  bool is_small_ = false;
  bool crosses_ = false;
};

/// Each piece's speed, with the time that it lasted, where it differs from the usual.
void tell_rates(std::span<const Piece> pieces, std::span<const TimeSpan> times,
                const FitSettings& settings, Fit& fit) {
  const auto length_of = [](const Piece& piece) { return minus(piece.last.y, piece.first.y); };
  const auto blur_of = [&](const Piece& piece) {
    const Time middle = std::midpoint(piece.first.x, piece.last.x);
    return static_cast<double>(piece.relation.bound_at(middle)) / std::max(length_of(piece), 1.0);
  };
  const auto differ = [&](const Piece& a, const Piece& b) {
    const double blur = blur_of(a) + blur_of(b);
    const double wander = fit.wander > settings.max_wander ? threshold::impossible_drift : 0;
    return std::abs(a.speed() / b.speed() - 1) > std::max({threshold::usual_drift, blur, wander});
  };
  // A slewed clock is mostly not slewed, and a clock that changes gear states one of its gears.
  const bool is_stated = settings.from.stated_rate && settings.to.stated_rate;
  const auto is_as_stated = [&](const Piece& piece) {
    return is_stated && std::abs(piece.speed() - 1) < threshold::wrong_rate_drift;
  };
  const Piece& usual = *std::ranges::max_element(pieces, {}, [&](const Piece& piece) {
    double total = 0;
    for (const Piece& other : pieces) {
      total += differ(piece, other) ? 0 : length_of(other);
    }
    // One that is too short to have a rate agrees with all.
    return std::tuple(is_as_stated(piece), blur_of(piece) < threshold::usual_drift, total);
  });
  if (is_stated && !is_as_stated(usual)) {
    remark_wrong_rate(1 / usual.speed(), settings, fit);
  }
  const double unit = is_stated ? 1 : usual.speed();
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (!differ(pieces[i], usual)) {
      continue;
    }
    if (i > 0 && differ(pieces[i - 1], usual) && !differ(pieces[i - 1], pieces[i])) {
      fit.changes.back().when.last = times[i].last;
    } else {
      fit.changes.push_back(
          {Change::Kind::rate, times[i], 0, pieces[i].speed() / unit, usual.speed() / unit});
      fit.remark(Severity::note, "clock.rate_change",
                 fmt::format("{} changes its rate against {}, and is fitted piece by piece",
                             settings.from.label, settings.to.label),
                 "'tracebraid clocks' tells when");
    }
  }
}

}  // namespace

void join_pieces(std::span<const Piece> pieces, std::span<const Time> announced,
                 const FitSettings& settings, Fit& fit) {
  std::array<std::vector<Knot>, 3> knots;
  const auto add = [&](const Relation& relation, Time first, Time last) {
    relation.estimate.copy_part(first, last, knots[0]);
    relation.lower.copy_part(first, last, knots[1]);
    relation.upper.copy_part(first, last, knots[2]);
  };
  std::vector<TimeSpan> times{{pieces.front().first.y, pieces.back().last.y}};
  Time start = infinitely_early;
  for (std::size_t i = 1; i < pieces.size(); ++i) {
    const Seam seam(pieces[i - 1], pieces[i], announced);
    add(pieces[i - 1].relation, start, seam.span().first);
    add(seam.relation(), seam.span().first + 1, seam.span().last - 1);
    start = seam.span().last;

    const std::optional<Change> step = seam.step();
    const TimeSpan when = step ? step->when : TimeSpan{seam.time(), seam.time()};
    times.push_back({when.last, std::exchange(times.back().last, when.first)});
    if (step) {
      fit.changes.push_back(*step);
      remark_step(step->kind == Change::Kind::stop ? step->size : -step->size, settings, fit);
    }
  }
  add(pieces.back().relation, start, infinitely_late);
  fit.relation = {Polyline(std::move(knots[0])).never_falling(), Polyline(std::move(knots[1])),
                  Polyline(std::move(knots[2]))};
  tell_rates(pieces, times, settings, fit);
}

}  // namespace tracebraid::clock
