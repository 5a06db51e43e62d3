// A clock is a sequence of pieces. Hidden wraps are put back, the pairs are cut where a clock
// changes, each piece is fitted alone, and the pieces are joined. Pairs that belong to no piece are
// then judged by the whole.

#include <numeric>

#include "clock/fit/cuts.hpp"
#include "clock/fit/ends.hpp"
#include "clock/fit/seams.hpp"
#include "clock/fit/wraps.hpp"
#include "clock/thresholds.hpp"

namespace tracebraid::clock {
namespace {

/// The pairs between two cuts, and their fit.
struct Part {
  std::span<const Observation> pairs;
  Fit fit;

  [[nodiscard]] Piece piece() const {
    const auto on_curve = [&](const Observation& pair) {
      return Knot{pair.from, fit.relation.estimate(pair.from)};
    };
    return {fit.relation, on_curve(pairs.front()), on_curve(pairs.back())};
  }
};

/// The median change of the latency from one pair to the next of its direction.
double jitter_of(std::span<const Observation> pairs, const Polyline& estimate) {
  std::array<std::optional<double>, 3> previous;
  std::vector<double> changes;
  for (const Observation& pair : pairs) {
    const double residual = minus(pair.to, estimate(pair.from));
    if (const auto before =
            std::exchange(previous[static_cast<std::size_t>(pair.direction)], residual)) {
      changes.push_back(std::abs(residual - *before));
    }
  }
  return median(std::move(changes));
}

/// A second change shortly before or after a cut has too few pairs to show, until it has moved the
/// offset by several times their jitter. Widens the limits by that towards both ends of `piece`,
/// and returns the span between the two margins.
TimeSpan guard_the_ends(std::span<const Observation> pairs, double usual_jitter, Piece& piece) {
  const std::size_t count = std::clamp<std::size_t>(pairs.size() / 3, 1, threshold::guarded_pairs);
  const TimeSpan inner{pairs[count - 1].from, pairs[pairs.size() - count].from};
  const double jitter =
      std::max({usual_jitter, jitter_of(pairs.first(count), piece.relation.estimate),
                jitter_of(pairs.last(count), piece.relation.estimate)});
  if (pairs.size() < threshold::guarded_pairs) {
    widen(piece.relation, threshold::guard_in_jitters * jitter);
    return inner;
  }
  for (const auto& [limit, way] :
       {std::pair(&piece.relation.lower, -1), {&piece.relation.upper, 1}}) {
    const auto shifted = [&, side = way](Time x) {
      return Knot{x, moved(x, side * threshold::guard_in_jitters * jitter * piece.speed())};
    };
    *limit = compose(*limit, Polyline({shifted(moved(piece.first.x, -horizon)),
                                       shifted(piece.first.x),
                                       {inner.first, inner.first},
                                       {inner.last, inner.last},
                                       shifted(piece.last.x),
                                       shifted(moved(piece.last.x, horizon))}));
  }
  return inner;
}

bool goes_both_ways(std::span<const Observation> pairs) {
  return std::ranges::any_of(
      pairs, [&](const Observation& pair) { return pair.direction != pairs[0].direction; });
}

std::vector<Part> split_at_cuts(std::span<const Observation> pairs, const FitSettings& settings) {
  // A change can come within a tick, and its reading is then on both sides.
  const Time shared = settings.from.resolution >= threshold::coarse_tick_ns ? 1 : 0;
  const bool is_two_way = goes_both_ways(pairs);
  std::vector<Part> parts;
  auto first = pairs.begin();
  const auto add_until = [&](auto end) {
    const std::span<const Observation> part(first, std::max(first, end));
    if (part.size() >= threshold::fewest_on_a_line && part.front().from < part.back().from &&
        (!is_two_way || goes_both_ways(part) ||
         part.size() >= threshold::fewest_in_one_way_piece)) {
      parts.push_back({part});
    }
  };
  for (const TimeSpan cut : find_cuts(pairs, settings)) {
    const auto end = std::ranges::upper_bound(pairs, cut.first - shared, {}, &Observation::from);
    add_until(end);
    first =
        std::max(end, std::ranges::lower_bound(pairs, cut.last + shared, {}, &Observation::from));
  }
  add_until(pairs.end());
  return parts.empty() ? std::vector<Part>{{pairs}} : parts;
}

/// Fits each part, and drops those that no clock explains. Wander that one part shows is assumed
/// of all, since a short one may hide it.
void fit_parts(std::vector<Part>& parts, FitSettings settings, Fit& whole) {
  for (int round = 0; round < 2; ++round) {
    for (Part& part : parts) {
      if (part.fit.wander < settings.max_wander || round == 0) {
        const bool are_pulses = part.pairs[0].direction == Direction::simultaneous;
        part.fit = (are_pulses ? fit_pulses : fit_messages)(part.pairs, settings);
      }
    }
    std::erase_if(parts, [](const Part& part) { return part.fit.failed; });
    for (const Part& part : parts) {
      whole.wander = std::max(whole.wander, part.fit.wander);
    }
    if (whole.wander <= settings.max_wander) {
      return;
    }
    settings.max_wander = whole.wander;
  }
}

/// Both clocks go forward, so of two parts that disagree, the smaller is a run of false pairs.
void keep_forward(std::vector<Part>& parts) {
  std::vector<Part> kept;
  for (Part& part : parts) {
    const auto goes_back = [&] {
      return !kept.empty() && part.fit.relation.upper(part.pairs.front().from) <
                                  kept.back().fit.relation.lower(kept.back().pairs.back().from);
    };
    while (goes_back() && kept.back().pairs.size() < part.pairs.size()) {
      kept.pop_back();
    }
    if (!goes_back()) {
      kept.push_back(std::move(part));
    }
  }
  parts = std::move(kept);
}

const Part& largest_of(std::span<const Part> parts) {
  return *std::ranges::max_element(parts, {}, [](const Part& part) { return part.pairs.size(); });
}

void absorb_parts(std::span<const Part> parts, std::span<const Observation> pairs, Fit& whole) {
  whole.assumption = largest_of(parts).fit.assumption;
  for (const Part& part : parts) {
    std::copy(part.fit.rejected.begin(), part.fit.rejected.end(),
              whole.rejected.begin() + (part.pairs.data() - pairs.data()));
    whole.late_stamps = whole.late_stamps || part.fit.late_stamps;
    whole.tolerance = std::max(whole.tolerance, part.fit.tolerance);
    whole.changes.insert(whole.changes.end(), part.fit.changes.begin(), part.fit.changes.end());
    for (const Problem& remark : part.fit.remarks) {
      whole.remark(remark);
    }
  }
}

/// `pairs` are in order of `from`, with their hidden wraps put back.
Fit fit_pieces(std::span<const Observation> pairs, const HiddenWraps& wraps, FitSettings settings) {
  Fit whole{.rejected = std::vector<bool>(pairs.size())};
  std::vector<Part> parts = split_at_cuts(pairs, settings);
  settings.has_changed = parts[0].pairs.size() != pairs.size();
  fit_parts(parts, settings, whole);
  keep_forward(parts);
  if (parts.empty()) {
    return {.failed = true};
  }
  absorb_parts(parts, pairs, whole);

  const Part& largest = largest_of(parts);
  const double jitter =
      settings.has_changed ? jitter_of(largest.pairs, largest.fit.relation.estimate) : 0;
  std::vector<Piece> pieces;
  std::vector<TimeSpan> steady;
  for (const Part& part : parts) {
    Piece& piece = pieces.emplace_back(part.piece());
    steady.push_back({piece.first.x, piece.last.x});
    const TimeSpan sure =
        settings.has_changed ? guard_the_ends(part.pairs, jitter, piece) : steady.back();
    if (part.fit.changes.empty()) {
      whole.smooth_spans.push_back(
          {sure,
           smooth_span_of(
               piece, std::max(whole.wander, settings.has_changed ? threshold::restless_wander : 0),
               settings)
               .bend});
    }
  }
  if (settings.has_changed) {
    std::vector<Announcement> unwrapped;
    for (const Announcement announcement : settings.from.announcements) {
      unwrapped.push_back({wraps.unwrapped(announcement.time), announcement.kind});
    }
    settings.from.announcements = unwrapped;
    join_pieces(pieces, serious_announcements(settings.from, steady), settings, whole);
  } else {
    whole.relation = std::move(pieces[0].relation);
  }
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const auto span = std::ranges::lower_bound(steady, pairs[i].from, {}, &TimeSpan::last);
    if (span == steady.end() || !span->contains(pairs[i].from)) {
      whole.rejected[i] = whole.rules_out(pairs[i], settings);
    }
  }
  return whole;
}

}  // namespace

Fit fit_matched(std::span<const Observation> pairs, const FitSettings& settings) {
  std::vector<std::uint32_t> order(pairs.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {},
                           [&](std::uint32_t i) { return std::pair(pairs[i].from, pairs[i].to); });
  std::vector<Observation> sorted;
  sorted.reserve(pairs.size());
  for (const std::uint32_t i : order) {
    sorted.push_back(pairs[i]);
  }

  const HiddenWraps wraps(sorted, settings);
  Fit fit = fit_pieces(sorted, wraps, settings);
  const auto rejected =
      static_cast<double>(std::count(fit.rejected.begin(), fit.rejected.end(), true));
  if (fit.failed || rejected > threshold::most_rejected_share * static_cast<double>(pairs.size())) {
    return {.failed = true};
  }
  wraps.wrap(fit, settings);
  for (std::size_t i = 0; i < order.size(); ++i) {
    sorted[i].from = pairs[order[i]].from;
  }
  doubt_shared_sleeps(sorted, settings, fit);
  doubt_the_ends(sorted, settings, fit);

  const std::vector<bool> rejected_in_order = fit.rejected;
  for (std::size_t i = 0; i < order.size(); ++i) {
    fit.rejected[order[i]] = rejected_in_order[i];
  }
  return fit;
}

}  // namespace tracebraid::clock
