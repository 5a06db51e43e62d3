#pragma once

#include <span>
#include <string>
#include <string_view>

#include "clock/fit/statistics.hpp"

namespace tracebraid::clock {

struct Axis {
  enum class Unit : std::uint8_t { nanoseconds, ppm, percent };

  Unit unit = Unit::nanoseconds;
  double low = 0;
  double high = 1;

  /// Covers `values` with a little room, and is at least `least_range` long.
  [[nodiscard]] static Axis around(Unit unit, std::span<const double> values, double least_range);
};

/// One SVG plot. Marks are styled by their class, and those off the axes are cut off.
class Chart {
public:
  /// `title` is HTML.
  Chart(std::string_view title, Axis across, Axis up);

  void line(std::span<const Point> points, std::string_view style);
  void area(std::span<const Point> outline, std::string_view style);
  void dots(std::span<const Point> points, std::string_view style);
  /// These stay at the edge if they are beyond it.
  void crosses(std::span<const Point> points, std::string_view style);

  /// `legend` is HTML.
  [[nodiscard]] std::string figure(std::string_view legend) const;

private:
  [[nodiscard]] Point pixel(Point point) const;
  [[nodiscard]] std::string coordinates(std::span<const Point> points) const;
  [[nodiscard]] std::string grid() const;

  std::string title_;
  Axis across_;
  Axis up_;
  std::string marks_;
};

}  // namespace tracebraid::clock
