#pragma once

#include "clock/fit/envelope.hpp"
#include "clock/fit/fit.hpp"

// What the fits share. Each cuts its evidence at the steps that it finds, fits every piece in a
// frame of small numbers, and stitches the pieces together.

namespace tracebraid::clock {

/// Coordinates in which two clocks differ by little: t is the time since `origin` at the rate
/// `scale`, and v is what the clock `to` has gained on that.
struct Frame {
  Knot origin;
  double scale = 1;

  [[nodiscard]] Point point(Time from, Time to) const {
    const double t = minus(from, origin.x) * scale;
    return {t, minus(to, origin.y) - t};
  }
  [[nodiscard]] Knot knot(Point point) const;
  [[nodiscard]] Polyline line(std::span<const Point> points) const;

  /// A limit that is `beyond` outside its corners, and `margin` higher than they are.
  [[nodiscard]] Polyline limit(const std::vector<Point>& corners, double margin, Time beyond) const;
};

/// The relation over a stretch with no step in it, and its first and last evidence.
struct Piece {
  Relation relation;
  Knot first;
  Knot last;

  /// How fast `from` ran, against `to`.
  [[nodiscard]] double speed() const {
    return std::max(minus(last.x, first.x), 1.0) / std::max(minus(last.y, first.y), 1.0);
  }
};

/// `wander` is in ppm per second.
[[nodiscard]] SmoothSpan smooth_span_of(const Piece& piece, double wander,
                                        const FitSettings& settings);

/// How long a tick of `from` can be on `to`, by the steepest part of `estimate`.
[[nodiscard]] double tick_of_from(const Frame& frame, std::span<const Point> estimate,
                                  const FitSettings& settings);

/// Bounds an estimate. Where the points contradict the stated wander, it assumes more and says so.
class Bounder {
public:
  Bounder(const FitSettings& settings, Fit& fit) : settings_(settings), fit_(fit) {}

  /// None if no credible wander explains the points. `assume_drift`: they say little of the rate.
  [[nodiscard]] std::optional<Relation> bound(const Frame& frame, std::span<const Point> estimate,
                                              std::span<const Point> floors,
                                              std::span<const Point> ceilings, bool assume_drift);

  /// What was assumed of the rate, as the end of a sentence.
  [[nodiscard]] std::string assumption() const;

private:
  const FitSettings& settings_;
  Fit& fit_;
  bool assumed_drift_ = false;
};

/// Joins pieces of instants, given in the order in which they happened, into `fit.relation`.
/// Readings that could lie on either side of a step get no bound.
void stitch(std::vector<Piece> pieces, double scale, const FitSettings& settings, Fit& fit);

/// Keeps the limits of `before` up to `unsure`, has none in it, and takes those of `after` past it.
void splice_limits(Relation& before, TimeSpan unsure, const Relation& after);

/// Notes that `to` gains `size` on `from` at once, or loses it.
void remark_step(double size, const FitSettings& settings, Fit& fit);

/// Warns that `to` runs `scale` times as fast as `from`, though both state a rate.
void remark_wrong_rate(double scale, const FitSettings& settings, Fit& fit);

/// A duration for people.
[[nodiscard]] std::string in_words(double nanoseconds);

}  // namespace tracebraid::clock
