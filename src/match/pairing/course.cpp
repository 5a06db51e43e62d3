// A key that occurs once on each side pairs its events, and those pairs are the course. Keys that
// repeat need the tracker.

#include "match/pairing/course.hpp"

#include "clock/fit/statistics.hpp"
#include "match/pairing/tracker.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

std::size_t end_of_key(std::span<const KeyedTime> events, std::size_t first) {
  std::size_t end = first;
  while (end < events.size() && events[end].key == events[first].key) {
    ++end;
  }
  return end;
}

/// Goes straight on beyond its ends, at the rate of their last few pairs.
Polyline line_through(std::vector<Knot> pairs) {
  constexpr std::size_t pairs_for_a_rate = 16;
  constexpr double far = 0x1p50;
  const auto beyond = [&](Knot end, Knot inner, double way) {
    const double rate = end.x != inner.x ? minus(end.y, inner.y) / minus(end.x, inner.x) : 1;
    return Knot{moved(end.x, way * far), moved(end.y, way * far * rate)};
  };
  const std::size_t count = std::min(pairs.size() - 1, pairs_for_a_rate);
  const Knot before = beyond(pairs.front(), pairs[count], -1);
  pairs.push_back(beyond(pairs.back(), pairs[pairs.size() - 1 - count], 1));
  pairs.insert(pairs.begin(), before);
  return Polyline(std::move(pairs));
}

/// Each pair's place taken by the middle one of its neighbours. True pairs rise, at any rate and
/// across any step, and so stay as they are.
std::vector<Knot> without_strays(std::span<const Knot> pairs) {
  constexpr std::size_t reach = 2;
  std::vector<Knot> kept;
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    std::array<Knot, 2 * reach + 1> near;
    const std::size_t count = std::min(near.size(), pairs.size());
    std::copy_n(pairs.begin() + std::min(i - std::min(i, reach), pairs.size() - count), count,
                near.begin());
    std::nth_element(near.begin(), near.begin() + count / 2, near.begin() + count,
                     [](const Knot& left, const Knot& right) { return left.y < right.y; });
    if (kept.empty() || near[count / 2].x > kept.back().x) {
      kept.push_back(near[count / 2]);
    }
  }
  return kept;
}

/// Where two traces overlap only in part, a key that wrapped can occur once in each by chance.
/// Such pairs come in runs that are both much noisier than the true ones and far from them.
std::vector<Knot> drop_noisy_runs(std::vector<Knot> pairs, double resolution, Course& course) {
  constexpr std::size_t run = 16;
  const std::size_t runs = pairs.size() / run;
  const auto part = [&](std::size_t i) {
    return std::span(pairs).subspan(i * run, i + 1 == runs ? std::dynamic_extent : run);
  };
  std::vector<double> jitters;
  for (std::size_t i = 0; i < runs; ++i) {
    const double jitter = Rhythm(part(i)).jitter;
    jitters.push_back((jitter == HUGE_VAL ? 0 : jitter) + resolution);
  }
  std::vector<double> ranked = jitters;
  const double noisy = threshold::noisy_run_in_jitters * quantile(ranked, 0.1);
  std::vector<Knot> calm;
  for (std::size_t i = 0; i < runs; ++i) {
    // A run in which the noise ends is judged by that noise.
    const double jitter = std::max({jitters[i - (i > 0)], jitters[i], jitters[i + (i + 1 < runs)]});
    if (jitter > noisy) {
      course.noisy_runs.push_back({{i == 0 ? no_time : part(i - 1).back().x,
                                    i + 1 == runs ? end_of_time : part(i).back().x},
                                   threshold::far_run_in_jitters * jitter});
    } else {
      calm.insert(calm.end(), part(i).begin(), part(i).end());
    }
  }
  if (calm.empty()) {
    course.noisy_runs.clear();
    return pairs;
  }
  return calm;
}

Course follow_unique_keys(std::vector<Knot> pairs, double resolution) {
  std::ranges::stable_sort(pairs, {}, &Knot::x);
  Course course{.keys_are_unique = true};
  if (!pairs.empty()) {
    course.rhythm = Rhythm(pairs);
    course.tracks.push_back(
        {{}, line_through(without_strays(drop_noisy_runs(std::move(pairs), resolution, course)))});
  }
  const double jitter = course.rhythm.jitter == HUGE_VAL ? 0 : course.rhythm.jitter;
  course.tight_gate = threshold::gate_in_scatters * jitter + resolution;
  course.gate = std::max(threshold::longest_latency_ns, 2 * course.tight_gate);
  return course;
}

/// A hub sends the same keys to several devices, so most of its events have no partner here and
/// would lead a track astray. Those of the device all have one.
Tracking track_from_the_right(std::span<const KeyedTime> left, std::span<const KeyedTime> right,
                              const PairingSettings& settings) {
  PairingSettings turned{settings.resolution, settings.rule};
  if (settings.hint) {
    // Both clocks run at about one rate, so each round comes much nearer to the inverse.
    turned.hint = [&](Time time) {
      constexpr int rounds = 12;
      Time inverse = left[0].time;
      for (int round = 0; round < rounds; ++round) {
        inverse = saturated(Int128{inverse} + time - settings.hint(inverse));
      }
      return inverse;
    };
  }
  Tracking found = track_repeating_keys(right, left, turned);
  const auto turn = [](std::vector<Knot>& pairs) {
    for (Knot& pair : pairs) {
      pair = {pair.y, pair.x};
    }
    std::ranges::stable_sort(pairs, {}, &Knot::x);
  };
  std::ranges::for_each(found.tracks, turn);
  if (found.tie) {
    turn(found.tie->rivals);
  }
  return found;
}

Course follow_repeating_keys(Tracking found, const PairingSettings& settings) {
  constexpr double spacings_of_reach = 3;
  Course course{.tight_gate = found.gate,
                .tie = std::move(found.tie),
                .lost_before = found.lost_before,
                .lost_after = found.lost_after};
  course.gate =
      settings.rule.simultaneous
          ? found.gate
          : std::min(std::max(threshold::longest_latency_ns, 2 * found.gate), found.repeat / 4);
  const bool is_distinctive = 2 * found.gate < threshold::distinctive_key_odds * found.repeat;
  std::size_t longest = 0;
  for (std::vector<Knot>& pairs : found.tracks) {
    if (pairs.size() > longest) {
      longest = pairs.size();
      course.rhythm = Rhythm(pairs);
    }
    const double reach = is_distinctive
                             ? spacings_of_reach * minus(pairs.back().x, pairs.front().x) /
                                   static_cast<double>(pairs.size())
                             : 0;
    TimeSpan span{moved(pairs.front().x, -reach), moved(pairs.back().x, reach)};
    if (!course.tracks.empty()) {
      TimeSpan& before = course.tracks.back().reach;
      before.last = std::min(before.last, moved(pairs.front().x, -1));
      span.first = std::max(span.first, moved(before.last, 1));
    }
    course.tracks.push_back({span, line_through(std::move(pairs))});
  }
  return course;
}

}  // namespace

Rhythm::Rhythm(std::span<const Knot> pairs) {
  constexpr std::size_t enough = 8;
  constexpr std::size_t plenty = 4096;
  std::vector<double> jitters;
  std::vector<double> spacings;
  for (std::size_t i = 1; i + 1 < pairs.size(); i += pairs.size() / plenty + 1) {
    const auto way_to = [&](Knot pair) {
      return Point{minus(pair.x, pairs[i - 1].x), minus(pair.y, pairs[i - 1].y)};
    };
    if (const Point both = way_to(pairs[i + 1]); both.t > 0) {
      jitters.push_back(std::abs(kink_at({}, way_to(pairs[i]), both)));
      spacings.push_back(std::abs(both.v) / 2);
    }
  }
  if (jitters.size() >= enough) {
    jitter = median(std::move(jitters));
    spacing = median(std::move(spacings));
  }
}

std::optional<Time> Course::arrival(Time left) const {
  const auto track = std::ranges::partition_point(
      tracks, [left](const Track& one) { return one.reach.last < left; });
  return track != tracks.end() && track->reach.contains(left) ? std::optional(track->line(left))
                                                              : std::nullopt;
}

bool Course::disowns(Knot pair) const {
  const auto run = std::ranges::partition_point(
      noisy_runs, [&](const NoisyRun& one) { return one.span.last < pair.x; });
  return run != noisy_runs.end() && run->span.contains(pair.x) &&
         std::abs(minus(pair.y, tracks[0].line(pair.x))) > run->distance;
}

Course find_course(std::span<const KeyedTime> left, std::span<const KeyedTime> right,
                   const PairingSettings& settings) {
  std::vector<Knot> unique;
  for (std::size_t l = 0, r = 0; l < left.size();) {
    assert(left[l].key == right[r].key);
    const std::size_t left_end = end_of_key(left, l);
    const std::size_t right_end = end_of_key(right, r);
    if (left_end == l + 1 && (right_end == r + 1 || settings.rule.broadcast)) {
      unique.push_back({left[l].time, right[r].time});
    }
    l = left_end;
    r = right_end;
  }
  if (2 * unique.size() >= left.size() || settings.rule.once) {
    return follow_unique_keys(std::move(unique), settings.resolution);
  }
  return follow_repeating_keys(4 * right.size() < 3 * left.size()
                                   ? track_from_the_right(left, right, settings)
                                   : track_repeating_keys(left, right, settings),
                               settings);
}

}  // namespace tracebraid::match
