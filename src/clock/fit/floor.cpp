#include "clock/fit/floor.hpp"

#include <cassert>

#include "clock/fit/statistics.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

double sorted_quantile(std::span<const double> sorted, double share) {
  return sorted[static_cast<std::size_t>(share * static_cast<double>(sorted.size() - 1))];
}

/// Far below the narrowest range that holds the bulk, which holds even if many stamps are late.
double below_the_bulk(std::span<const double> sorted) {
  const auto count =
      std::max(static_cast<std::size_t>(threshold::bulk_share * static_cast<double>(sorted.size())),
               threshold::enough_for_a_floor - 1);
  std::size_t best = 0;
  for (std::size_t i = 1; i + count < sorted.size(); ++i) {
    best = sorted[i + count] - sorted[i] < sorted[best + count] - sorted[best] ? i : best;
  }
  return sorted[best] - threshold::suspect_in_bulks * (sorted[best + count] - sorted[best]);
}

}  // namespace

Floor::Floor(std::span<const double> delays, double blur) {
  assert(delays.size() >= threshold::enough_for_a_floor);
  std::vector<double> sorted(delays.begin(), delays.end());
  std::ranges::sort(sorted);
  const auto above = [&](double level) {
    return std::span(std::ranges::lower_bound(sorted, level), sorted.end());
  };
  too_fast = below_the_bulk(sorted) - blur;
  const double low = sorted_quantile(above(too_fast), 0.1);
  // Quantiles so close together need many messages to differ by more than chance.
  if (above(too_fast).size() >= threshold::enough_for_a_floor * threshold::enough_for_a_floor) {
    const double tail = sorted_quantile(above(too_fast), 0.3) - low;
    too_fast = std::max(too_fast, low - threshold::suspect_in_tails * tail - blur);
  }

  const std::size_t suspects = sorted.size() - above(too_fast).size();
  near_suspects = above(low - threshold::near_suspect_depths * (low - too_fast)).size() -
                  above(too_fast).size();
  if (suspects >= threshold::fewest_in_fast_mode &&
      static_cast<double>(suspects) >=
          threshold::fast_mode_share * static_cast<double>(sorted.size())) {
    const std::span<const double> fast = std::span(sorted).first(suspects);
    const double middle = sorted_quantile(fast, 0.5);
    has_fast_mode = 4 * (sorted_quantile(fast, 0.75) - fast.front()) < low - middle;
  }
}

double Floor::trusted(std::span<const double> delays) const {
  const auto count = static_cast<double>(delays.size());
  const double untrusted =
      std::max(threshold::untrusted_share * count, double{threshold::fewest_untrusted}) +
      2 * static_cast<double>(near_suspects);
  std::vector<double> ranked(delays.begin(), delays.end());
  return quantile(ranked, std::min(untrusted / count, threshold::bulk_share));
}

}  // namespace tracebraid::clock
