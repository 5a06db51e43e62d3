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

void absorb_parts(std::span<const Part> parts, std::span<const Observation> pairs, Fit& whole) {
  const Part& largest =
      *std::ranges::max_element(parts, {}, [](const Part& part) { return part.pairs.size(); });
  whole.assumption = largest.fit.assumption;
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

  std::vector<Piece> pieces;
  std::vector<TimeSpan> steady;
  for (const Part& part : parts) {
    const Piece& piece = pieces.emplace_back(part.piece());
    steady.push_back({piece.first.x, piece.last.x});
    if (part.fit.changes.empty()) {
      whole.smooth_spans.push_back(smooth_span_of(piece, whole.wander, settings));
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
  doubt_the_ends(sorted, settings, fit);

  const std::vector<bool> rejected_in_order = fit.rejected;
  for (std::size_t i = 0; i < order.size(); ++i) {
    fit.rejected[order[i]] = rejected_in_order[i];
  }
  return fit;
}

}  // namespace tracebraid::clock
