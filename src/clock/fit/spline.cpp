#include "clock/fit/spline.hpp"

#include <cmath>

#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// A symmetric matrix that is zero more than three places off its diagonal.
class BandMatrix {
public:
  explicit BandMatrix(std::size_t size) : rows_(size) {}

  double& at(std::size_t row, std::size_t column) { return rows_[row][row - column]; }

  /// Becomes its own Cholesky factor. False if it is singular or nearly so.
  bool factor() {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      const double diagonal = at(row, row);
      for (std::size_t column = start(row); column <= row; ++column) {
        double rest = at(row, column);
        for (std::size_t k = start(row); k < column; ++k) {
          rest -= at(row, k) * at(column, k);
        }
        if (column == row && !(rest > 1e-9 * diagonal)) {
          return false;
        }
        at(row, column) = column == row ? std::sqrt(rest) : rest / at(column, column);
      }
    }
    return true;
  }

  /// After `factor`: the x for which the matrix times x is `values`.
  std::vector<double> divide(std::vector<double> values) {
    for (std::size_t row = 0; row < rows_.size(); ++row) {
      for (std::size_t k = start(row); k < row; ++k) {
        values[row] -= at(row, k) * values[k];
      }
      values[row] /= at(row, row);
    }
    for (std::size_t row = rows_.size(); row-- > 0;) {
      values[row] /= at(row, row);
      for (std::size_t k = start(row); k < row; ++k) {
        values[k] -= at(row, k) * values[row];
      }
    }
    return values;
  }

private:
  static std::size_t start(std::size_t row) { return row < 3 ? 0 : row - 3; }

  std::vector<std::array<double, 4>> rows_;
};

}  // namespace

Spline::Spline(std::span<const Sample> samples, const Shape& shape, std::size_t parameters)
    : degree_(std::min<std::size_t>(parameters - 1, 3)), knots_(degree_ + 1, shape.first) {
  const double last = std::max(shape.last, shape.first + 1);
  const std::size_t spans = parameters - degree_;
  for (std::size_t span = 1; span < spans; ++span) {
    const std::size_t next = span * samples.size() / spans;
    const double knot = (samples[next - 1].point.t + samples[next].point.t) / 2;
    if (knot > knots_.back() && knot < last) {
      knots_.push_back(knot);
    }
  }
  coefficients_.resize(knots_.size());
  knots_.insert(knots_.end(), degree_ + 1, last);
}

Spline::Basis Spline::basis_at(double t) const {
  const auto inner_end = knots_.begin() + static_cast<std::ptrdiff_t>(parameters());
  const std::size_t span =
      std::upper_bound(knots_.begin() + degree_ + 1, inner_end, t) - knots_.begin() - 1;
  Basis basis{span - degree_, {1}};
  for (std::size_t degree = 1; degree <= degree_; ++degree) {
    double carried = 0;
    for (std::size_t i = 0; i < degree; ++i) {
      const double left = knots_[span + 1 + i - degree];
      const double right = knots_[span + 1 + i];
      const double share = basis.values[i] / (right - left);
      basis.values[i] = carried + share * (right - t);
      carried = share * (t - left);
    }
    basis.values[degree] = carried;
  }
  return basis;
}

double Spline::inside(double t) const {
  const Basis basis = basis_at(t);
  double value = 0;
  for (std::size_t i = 0; i <= degree_; ++i) {
    value += basis.values[i] * coefficients_[basis.first + i];
  }
  return value;
}

double Spline::operator()(double t) const {
  const double end = std::clamp(t, knots_.front(), knots_.back());
  if (end == t || degree_ == 0) {
    return inside(end);
  }
  const std::size_t i = t < end ? 0 : parameters() - 2;
  const double slope = static_cast<double>(degree_) * (coefficients_[i + 1] - coefficients_[i]) /
                       (knots_[i + degree_ + 1] - knots_[i + 1]);
  return inside(end) + slope * (t - end);
}

bool Spline::solve(std::span<const Sample> samples) {
  BandMatrix normal(parameters());
  std::vector<double> heights(parameters());
  std::vector<double> sides(parameters());
  double side_squares = 0;
  double side_heights = 0;
  for (const Sample& sample : samples) {
    const Basis basis = basis_at(sample.point.t);
    for (std::size_t i = 0; i <= degree_; ++i) {
      const double weight = sample.weight * basis.values[i];
      heights[basis.first + i] += weight * sample.point.v;
      sides[basis.first + i] += weight * sample.side;
      for (std::size_t j = 0; j <= i; ++j) {
        normal.at(basis.first + i, basis.first + j) += weight * basis.values[j];
      }
    }
    side_squares += sample.weight * sample.side * sample.side;
    side_heights += sample.weight * sample.side * sample.point.v;
  }
  if (!normal.factor()) {
    return false;
  }
  coefficients_ = normal.divide(heights);
  if (side_squares == 0) {
    return true;
  }

  // The gap is the one column outside the band, so it is eliminated on its own.
  const std::vector<double> per_gap = normal.divide(sides);
  double pivot = side_squares;
  for (std::size_t i = 0; i < parameters(); ++i) {
    pivot -= sides[i] * per_gap[i];
    side_heights -= sides[i] * coefficients_[i];
  }
  if (!(pivot > 1e-9 * side_squares)) {
    return false;
  }
  gap_ = side_heights / pivot;
  for (std::size_t i = 0; i < parameters(); ++i) {
    coefficients_[i] -= gap_ * per_gap[i];
  }
  return true;
}

double Spline::squared_error(std::span<const Sample> samples) const {
  double sum = 0;
  for (const Sample& sample : samples) {
    const double error = residual(sample);
    sum += sample.weight * error * error;
  }
  return sum;
}

bool Spline::slope_is_unsure(std::span<const Sample> samples, const Shape& shape) const {
  const auto count = static_cast<double>(samples.size());
  const double length = knots_.back() - knots_.front();
  // A handful of messages can lie on a line by chance; their latency then stands for the noise.
  const double noise = std::max({std::sqrt(squared_error(samples) / std::max(count - 3, 1.0)),
                                 shape.least_noise, count < 6 ? std::abs(gap_) / 2 : 0});
  const double doubt = noise * std::sqrt(12 / count) / length;
  return doubt > threshold::usual_drift &&
         std::abs(coefficients_[1] - coefficients_[0]) / length < 3 * doubt;
}

Spline Spline::select(std::span<const Sample> samples, const Shape& shape) {
  const auto count = static_cast<double>(samples.size());
  // Stiffer than Schwarz's criterion, because latencies are far from normal.
  const double price = std::max(8.0, 1.5 * std::log(count));
  const auto cost = [&](const Spline& spline) {
    const auto parameters = static_cast<double>(spline.parameters());
    const double variance = spline.squared_error(samples) / count;
    return count * std::log(std::max(variance, shape.least_noise * shape.least_noise)) +
           price * parameters * count / std::max(count - parameters - 1, 1.0);
  };

  Spline best(samples, shape, 2);
  const bool has_line = best.solve(samples);
  double best_cost = has_line ? cost(best) : HUGE_VAL;
  for (std::size_t parameters = 3; has_line && 2 * parameters + 1 <= samples.size();
       parameters += std::max<std::size_t>(parameters / (parameters < 256 ? 5 : 2), 1)) {
    Spline candidate(samples, shape, parameters);
    if (const double its_cost = candidate.solve(samples) ? cost(candidate) : HUGE_VAL;
        its_cost < best_cost) {
      best_cost = its_cost;
      best = std::move(candidate);
    }
  }
  if (!has_line ||
      (shape.level_if_unsure && best.parameters() == 2 && best.slope_is_unsure(samples, shape))) {
    best = Spline(samples, shape, 1);
    best.solve(samples);
  }
  return best;
}

Spline Spline::fit(std::span<const Sample> samples, const Shape& shape) {
  Spline spline = select(samples, shape);
  std::vector<Sample> weighted(samples.begin(), samples.end());
  for (int round = 0; round < 3 && samples.size() >= 6; ++round) {
    std::vector<double> errors;
    errors.reserve(samples.size());
    for (const Sample& sample : samples) {
      errors.push_back(std::abs(spline.residual(sample)));
    }
    const double usual = 6 * std::max(median(errors), shape.least_noise);
    if (round == 0 && std::ranges::max(errors) <= usual) {
      break;
    }
    for (std::size_t i = 0; i < samples.size(); ++i) {
      const double excess = std::max(errors[i] / usual, 1.0);
      weighted[i].weight = samples[i].weight / (excess * excess * excess);
    }
    spline = select(weighted, shape);
  }
  return spline;
}

std::vector<Point> Spline::outline() const {
  constexpr double far = 0x1p50;
  constexpr double allowed_sag = 2;
  std::vector<Point> points;
  const auto add = [&](double t) { points.push_back({t, (*this)(t)}); };
  const auto sag = [&](double a, double b) {
    return std::abs(inside(a) + inside(b) - 2 * inside((a + b) / 2)) / 2;
  };
  add(knots_.front() - far);
  for (std::size_t span = degree_; span < parameters(); ++span) {
    const double first = knots_[span];
    const double length = knots_[span + 1] - first;
    const double half_sag =
        std::max(sag(first, first + length / 2), sag(first + length / 2, first + length));
    const auto parts = static_cast<int>(std::min(3 * std::sqrt(half_sag / allowed_sag), 512.0)) + 1;
    for (int part = 0; part < parts; ++part) {
      add(first + length * part / parts);
    }
  }
  add(knots_.back());
  add(knots_.back() + far);
  return points;
}

}  // namespace tracebraid::clock
