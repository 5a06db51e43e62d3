#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "clock/maps/nominal.hpp"

namespace tracebraid::clock {

/// The values of a bound that bounds nothing.
inline constexpr Time infinitely_late = end_of_time;
inline constexpr Time infinitely_early = -end_of_time;

/// `time` plus a distance that may be far too large.
[[nodiscard]] inline Time moved(Time time, double distance) {
  return saturated(time + static_cast<Int128>(std::round(std::clamp(distance, -2e19, 2e19))));
}

struct Knot {
  Time x = 0;
  Time y = 0;
};

/// A line through `anchor` of slope 1 + `drift`. Only the drift goes through floating point, which
/// keeps a date exact to the nanosecond.
struct Line {
  Knot anchor;
  double drift = 0;

  [[nodiscard]] Time operator()(Time x) const {
    Time run = 0;
    Time y = 0;
    if (!__builtin_sub_overflow(x, anchor.x, &run)) [[likely]] {
      const double gain = static_cast<double>(run) * drift;
      if (std::abs(gain) < 4e15 &&
          !__builtin_add_overflow(run, static_cast<Time>(gain + std::copysign(0.5, gain)), &y) &&
          !__builtin_add_overflow(y, anchor.y, &y) && y != no_time) [[likely]] {
        return y;
      }
    }
    return far_away(x);
  }

private:
  [[nodiscard]] Time far_away(Time x) const;
};

/// A function from one clock's time to another's: straight between its knots, and straight on
/// beyond them. Two knots one nanosecond apart make a jump.
class Polyline {
public:
  /// Of knots that do not advance in x, the first counts. A single knot has slope 1.
  explicit Polyline(std::vector<Knot> knots);

  [[nodiscard]] static Polyline shift(Time distance) { return Polyline({{0, distance}}); }
  [[nodiscard]] static Polyline constant(Time y) { return Polyline({{0, y}, {1, y}}); }

  [[nodiscard]] std::span<const Knot> knots() const { return knots_; }
  [[nodiscard]] Line line_at(Time x) const;
  [[nodiscard]] Time operator()(Time x) const { return line_at(x)(x); }

  /// The distance, if all that it does is to add one.
  [[nodiscard]] std::optional<Time> as_shift() const;
  [[nodiscard]] bool is_constant() const;

  /// Appends the knots that describe it from `first` to `last`. An infinite end stays open.
  void copy_part(Time first, Time last, std::vector<Knot>& out) const;

  /// Held level wherever it would fall.
  [[nodiscard]] Polyline never_falling() const;
  /// The same, but held level before each fall, so that what follows the fall stays as it is.
  [[nodiscard]] Polyline never_overshooting() const;

private:
  std::vector<Knot> knots_;
};

/// The first x at which a rising `line` reaches `y`, to a nanosecond.
[[nodiscard]] Time first_reaching(const Polyline& line, Time y);

/// x -> outer(inner(x)).
[[nodiscard]] Polyline compose(const Polyline& outer, const Polyline& inner);
[[nodiscard]] Polyline lesser(const Polyline& a, const Polyline& b);
[[nodiscard]] Polyline greater(const Polyline& a, const Polyline& b);

/// The most by which `a` exceeds `b` at a knot of either; negative if it stays below.
[[nodiscard]] double greatest_excess(const Polyline& a, const Polyline& b);

}  // namespace tracebraid::clock
