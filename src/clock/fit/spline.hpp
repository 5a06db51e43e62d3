#pragma once

#include <array>
#include <span>
#include <vector>

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {

/// A noisy view of the offset. It is expected `side` times an unknown gap above the curve: 1 and -1
/// for the fastest messages of the two directions, and 0 for a reading of both clocks at once.
struct Sample {
  Point point;
  double weight = 1;
  double side = 0;
};

/// A B-spline that goes straight on beyond its ends.
class Spline {
public:
  struct Shape {
    double first = 0;  ///< The curve is wanted from here to `last`.
    double last = 0;
    double least_noise = 1;        ///< Residuals below this are not worth another parameter.
    bool level_if_unsure = false;  ///< With too little evidence for a slope, take none.
  };

  /// The robust least-squares fit that pays best for its parameters: a line, a parabola, or a cubic
  /// with knots where the samples are. These are in order of time, and there is at least one.
  [[nodiscard]] static Spline fit(std::span<const Sample> samples, const Shape& shape);

  [[nodiscard]] double operator()(double t) const;
  [[nodiscard]] double residual(const Sample& sample) const {
    return sample.point.v - (*this)(sample.point.t) - sample.side * gap_;
  }

  [[nodiscard]] double gap() const { return gap_; }
  [[nodiscard]] std::size_t parameters() const { return coefficients_.size(); }

  /// Points whose chords stay within a few nanoseconds of the curve, and one far beyond each end.
  [[nodiscard]] std::vector<Point> outline() const;

private:
  /// The values at some time of the basis functions from number `first` on.
  struct Basis {
    std::size_t first = 0;
    std::array<double, 4> values{};
  };

  Spline(std::span<const Sample> samples, const Shape& shape, std::size_t parameters);

  static Spline select(std::span<const Sample> samples, const Shape& shape);
  [[nodiscard]] Basis basis_at(double t) const;
  [[nodiscard]] double inside(double t) const;
  bool solve(std::span<const Sample> samples);
  [[nodiscard]] double squared_error(std::span<const Sample> samples) const;
  [[nodiscard]] bool slope_is_unsure(std::span<const Sample> samples, const Shape& shape) const;

  std::size_t degree_;
  std::vector<double> knots_;
  std::vector<double> coefficients_;
  double gap_ = 0;
};

}  // namespace tracebraid::clock
