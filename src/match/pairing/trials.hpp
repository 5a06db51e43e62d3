#pragma once

#include "clock/fit/statistics.hpp"
#include "match/pairing/course.hpp"

namespace tracebraid::match {

/// The events of two clocks with repeating keys, in nanoseconds from the first of each.
class Probes {
public:
  /// As `find_course` takes them.
  Probes(std::span<const KeyedTime> left, std::span<const KeyedTime> right);

  /// The number of left events, which are in order of time.
  [[nodiscard]] std::size_t size() const { return probes_.size(); }
  [[nodiscard]] double time(std::size_t i) const { return probes_[i].t; }
  /// The right events with the key of a left one, in order.
  [[nodiscard]] std::span<const double> partners(std::size_t i) const {
    return std::span(right_).subspan(probes_[i].first, probes_[i].count);
  }
  [[nodiscard]] std::span<const double> all_partners() const { return right_; }
  /// The offset to the partner that is nearest to `offset`.
  [[nodiscard]] Point nearest(std::size_t i, double offset) const;

  [[nodiscard]] Knot origin() const { return origin_; }
  [[nodiscard]] Knot knot(Point point) const {
    return {moved(origin_.x, point.t), moved(origin_.y, point.t + point.v)};
  }
  /// The usual time until a key comes again.
  [[nodiscard]] double repeat() const { return repeat_; }
  /// The usual time between two left events.
  [[nodiscard]] double spacing() const { return spacing_; }

private:
  struct Probe {
    double t;
    std::uint32_t first;
    std::uint32_t count;
  };

  Knot origin_;
  std::vector<Probe> probes_;
  std::vector<double> right_;
  double repeat_ = HUGE_VAL;
  double spacing_ = 0;
};

/// Probes, and the times on the right clock, that no track has claimed yet.
struct Region {
  std::size_t first;
  std::size_t end;
  double earliest = -HUGE_VAL;
  double latest = HUGE_VAL;
};

/// An offset that held at the probe `at`, and how far the probes of its trial were from it.
struct Guess {
  std::size_t at;
  Point point;
  double slope;
  double scatter;

  [[nodiscard]] double offset_at(double t) const { return point.v + slope * (t - point.t); }
};

/// How to look for an offset.
struct Search {
  std::size_t steps;   ///< The length of a trial, in probes.
  std::size_t stride;  ///< It takes every so many.
  std::size_t starts;
  bool any_rate;  ///< If not, the clocks are within a few percent of each other.
};

struct Seed {
  Guess best;
  std::vector<Guess> rivals;  ///< All that fit about as well, with the best.
  std::optional<Tie> tie;
};

/// The offset that fits best somewhere in `region`, if any fits better than `worst_scatter`. Adds
/// the work that it took to `lookups`.
[[nodiscard]] std::optional<Seed> find_seed(const Probes& probes, const Region& region,
                                            Search search, const PairingSettings& settings,
                                            double worst_scatter, std::size_t& lookups);

/// What `settings.hint` says of the offset at `t`.
[[nodiscard]] double hinted_offset(const Probes& probes, const PairingSettings& settings, double t);

}  // namespace tracebraid::match
