// Every point begins as a line of its own, and the two neighbours that are cheapest to join are
// joined, for as long as that costs less than the price of a line. Outliers stay alone and are
// dropped, after which their neighbours meet. Greedy joining leaves borders in the wrong place, and
// short lines astride a kink, so the borders are then moved to where they fit best.

#include "clock/fit/segments.hpp"

#include <cmath>
#include <queue>

#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

constexpr double outlier_chi2 = threshold::outlier_sigmas * threshold::outlier_sigmas;

void join_cheapest(std::vector<Segment>& segments) {
  struct Offer {
    float price;
    std::uint32_t left;
    std::uint32_t version;

    bool operator<(const Offer& other) const {
      return price != other.price ? price > other.price : left > other.left;
    }
  };
  struct Neighbours {
    std::uint32_t before;
    std::uint32_t after;
    std::uint32_t version = 0;
  };
  const auto count = static_cast<std::uint32_t>(segments.size());
  std::vector<Neighbours> near(count);
  std::priority_queue<Offer> offers;
  const auto offer = [&](std::uint32_t left) {
    if (left < count) {
      ++near[left].version;
      LineFit both = segments[left].line;
      const std::uint32_t right = near[left].after;
      const double price = right < count ? both.absorb(segments[right].line) : HUGE_VAL;
      if (price < threshold::line_price_chi2) {
        offers.push({static_cast<float>(price), left, near[left].version});
      }
    }
  };
  for (std::uint32_t i = 0; i < count; ++i) {
    near[i] = {i - 1, i + 1};
    offer(i);
  }
  while (!offers.empty()) {
    const Offer best = offers.top();
    offers.pop();
    if (best.version != near[best.left].version) {
      continue;
    }
    const std::uint32_t right = near[best.left].after;
    segments[best.left].line.absorb(segments[right].line);
    segments[best.left].last = segments[right].last;
    segments[right].line = {};
    ++near[right].version;
    near[best.left].after = near[right].after;
    if (near[right].after < count) {
      near[near[right].after].before = best.left;
    }
    offer(best.left);
    offer(near[best.left].before);
  }
  std::erase_if(segments, [](const Segment& segment) { return segment.line.count == 0; });
}

void drop_short(std::vector<Segment>& segments) {
  std::erase_if(segments, [](const Segment& segment) {
    return segment.line.count < threshold::fewest_on_a_line || segment.line.spread <= 0;
  });
}

double capped_misfit(const Series& series, std::size_t i, const LineFit& line) {
  return std::min(series.misfit(i, line), outlier_chi2);
}

/// Where the points from `first` to before `end` best pass from one line to another.
struct Border {
  std::size_t first_after;
  double misfit;
};

Border best_border(const Series& series, std::size_t first, std::size_t end, const LineFit& before,
                   const LineFit& after) {
  Border best{first, 0};
  double change = 0;
  double all_after = 0;
  for (std::size_t i = first; i < end; ++i) {
    const double misfit = capped_misfit(series, i, after);
    all_after += misfit;
    change += capped_misfit(series, i, before) - misfit;
    if (change < best.misfit) {
      best = {i + 1, change};
    }
  }
  return {best.first_after, best.misfit + all_after};
}

Segment refitted(const Series& series, std::size_t first, std::size_t end, const LineFit& line) {
  Segment segment;
  for (std::size_t i = first; i < end; ++i) {
    if (series.is_on(i, line)) {
      segment.first = segment.line.count == 0 ? i : segment.first;
      segment.last = i;
      segment.line.absorb(series.alone(i));
    }
  }
  return segment;
}

void move_borders(const Series& series, std::vector<Segment>& segments) {
  std::size_t first = 0;
  for (std::size_t i = 0; i < segments.size(); ++i) {
    const std::size_t end = i + 1 == segments.size()
                                ? series.size()
                                : best_border(series, first, segments[i + 1].last + 1,
                                              segments[i].line, segments[i + 1].line)
                                      .first_after;
    segments[i] = refitted(series, first, end, segments[i].line);
    first = end;
  }
  drop_short(segments);
}

/// Drops the segments whose points their two neighbours explain about as well.
void dissolve_needless(const Series& series, std::vector<Segment>& segments) {
  for (std::size_t i = 1; i + 1 < segments.size(); ++i) {
    Segment& middle = segments[i];
    const std::size_t end = middle.last + 1;
    const double own = best_border(series, middle.first, end, middle.line, middle.line).misfit;
    const double shared =
        best_border(series, middle.first, end, segments[i - 1].line, segments[i + 1].line).misfit;
    if (shared - own < threshold::line_price_chi2) {
      middle.line = {};
      ++i;  // Its neighbour is needed now.
    }
  }
  drop_short(segments);
}

}  // namespace

double LineFit::noise() const { return std::sqrt(static_cast<double>(count) / weight); }

// The growth is summed from differences of slopes. Sums of squares of the offsets themselves would
// lose microseconds in hours.
double LineFit::absorb(const LineFit& other) {
  if (count == 0) {
    *this = other;
    return 0;
  }
  const double share = other.weight / (weight + other.weight);
  const double between = weight * share;
  const Point way{other.centre.t - centre.t, other.centre.v - centre.v};
  const double total = spread + other.spread + between * way.t * way.t;
  const double common =
      total > 0 ? (spread * slope + other.spread * other.slope + between * way.t * way.v) / total
                : 0;
  const auto square = [](double value) { return value * value; };
  const double growth = spread * square(slope - common) +
                        other.spread * square(other.slope - common) +
                        between * square(way.v - common * way.t);
  *this = {count + other.count,
           weight + other.weight,
           {centre.t + share * way.t, centre.v + share * way.v},
           total,
           common};
  return growth;
}

Series::Series(std::vector<Point> points, double least_noise) : points_(std::move(points)) {
  // The median distance from the neighbours' chord is about this many sigmas.
  constexpr double sigmas_in_a_kink = 0.75;
  std::vector<double> kinks;
  std::vector<double> noises;
  for (std::size_t first = 0; first < size(); first += threshold::points_for_noise) {
    // The last run borrows from the one before.
    const std::size_t end = std::min(first + threshold::points_for_noise, size());
    kinks.clear();
    for (std::size_t i = end - std::min(end, threshold::points_for_noise); i + 2 < end; ++i) {
      if (points_[i + 2].t > points_[i].t) {
        kinks.push_back(std::abs(kink_at(points_[i], points_[i + 1], points_[i + 2])));
      }
    }
    noises.push_back(quantile(kinks, 0.5) / sigmas_in_a_kink);
  }
  // Noise that is measured too low makes changes of nothing, so this is its upper limit.
  const double doubt = threshold::noise_doubt / std::sqrt(static_cast<double>(size() + 1));
  usual_noise_ = std::max(median(noises) * (1 + doubt), least_noise);
  for (const double noise : noises) {
    weights_.push_back(1 / std::pow(std::max(noise, usual_noise_), 2));
  }
}

double Series::weight(std::size_t i) const { return weights_[i / threshold::points_for_noise]; }

bool Series::is_on(std::size_t i, const LineFit& line) const {
  return misfit(i, line) < outlier_chi2;
}

std::vector<Segment> find_segments(const Series& series) {
  constexpr int rounds = 3;
  std::vector<Segment> segments;
  segments.reserve(series.size());
  for (std::size_t i = 0; i < series.size(); ++i) {
    segments.push_back({i, i, series.alone(i)});
  }
  join_cheapest(segments);
  drop_short(segments);
  segments.shrink_to_fit();
  for (int round = 0; round < rounds; ++round) {
    join_cheapest(segments);
    dissolve_needless(series, segments);
    move_borders(series, segments);
  }
  return segments;
}

}  // namespace tracebraid::clock
