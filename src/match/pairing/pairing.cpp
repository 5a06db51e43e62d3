// A key that occurs once on each side pairs its events. Keys that repeat need the offset, roughly.
//
// To find it, take one left event, and try each right event of its key as the partner: follow the
// next left events to the right events of their keys that are nearest to that offset. With the true
// partner, the offset then moves only by the latency's jitter. With an alias it moves by the jitter
// of the sending, which is far larger unless the traffic is strictly periodic: then they tie.
// The winner is followed in both directions, and where it gets lost, the search starts again.

#include "match/pairing/pairing.hpp"

#include "clock/fit/statistics.hpp"

namespace tracebraid::match {
namespace {

/// The events of one key.
struct Group {
  std::uint32_t left;
  std::uint32_t left_end;
  std::uint32_t right;
  std::uint32_t right_end;
};

std::vector<Group> shared_keys(std::span<const Sighting> left, std::span<const Sighting> right) {
  std::vector<Group> groups;
  for (std::uint32_t l = 0, r = 0; l < left.size() && r < right.size();) {
    const std::uint64_t key = std::min(left[l].key, right[r].key);
    Group group{l, l, r, r};
    for (; l < left.size() && left[l].key == key; group.left_end = ++l) {
    }
    for (; r < right.size() && right[r].key == key; group.right_end = ++r) {
    }
    if (group.left != l && group.right != r) {
      groups.push_back(group);
    }
  }
  return groups;
}

double scatter_of(std::span<const Point> points) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < points.size(); i += points.size() / 4096 + 1) {
    steps.push_back(std::abs(points[i].v - points[i - 1].v));
  }
  return median(std::move(steps));
}

/// Stretches over which the offset was followed without a break, each in order of time.
using Tracks = std::vector<std::vector<Point>>;

/// The rough offset at any time, from the nearest track.
class Course {
public:
  explicit Course(const Tracks& tracks) {
    std::map<double, const std::vector<Point>*> in_order;
    for (const std::vector<Point>& track : tracks) {
      in_order.emplace(track.front().t, &track);
    }
    double previous_end = -HUGE_VAL;
    for (const auto& [start, track] : in_order) {
      trends_.emplace((previous_end + start) / 2, Trend(*track));
      previous_end = track->back().t;
    }
  }

  [[nodiscard]] double operator()(double t) const {
    return std::prev(trends_.upper_bound(t))->second(t);
  }

private:
  std::map<double, Trend> trends_;  // By the time from which each holds.
};

class Pairer {
public:
  Pairer(std::span<const Sighting> left, std::span<const Sighting> right,
         const PairingSettings& settings)
      : left_(left), right_(right), settings_(settings), groups_(shared_keys(left, right)) {}

  Pairing run() && {
    if (groups_.empty()) {
      return {};
    }
    origin_ = {left_[groups_[0].left].time, right_[groups_[0].right].time};
    std::size_t shared = 0;
    std::size_t shared_right = 0;
    for (const Group& group : groups_) {
      shared += group.left_end - group.left;
      shared_right += group.right_end - group.right;
    }
    const bool mostly_unique =
        2 * static_cast<std::size_t>(std::ranges::count_if(
                groups_, [&](const Group& group) { return is_unique(group); })) >=
        shared;
    const Tracks tracks = mostly_unique                   ? Tracks{pair_unique_keys()}
                          : 4 * shared_right < 3 * shared ? find_tracks_from_the_right()
                                                          : find_tracks();
    if (tracks.empty() || tracks[0].empty()) {
      return std::move(result_);
    }

    constexpr double usual_longest_latency = 5e7;
    const Course course(tracks);
    double gate = std::max(usual_longest_latency, 20 * scatter_of(tracks[0]));
    gate = mostly_unique ? gate : std::min(gate, repeat_distance() / 4);
    const auto sorted = static_cast<std::ptrdiff_t>(result_.pairs.size());
    for (const Group& group : groups_) {
      const std::size_t before = result_.pairs.size();
      if (!mostly_unique || !is_unique(group)) {
        pair_by_course(group, course, gate);
      }
      if (mostly_unique && group.left_end - group.left == 1 && result_.pairs.size() > before) {
        note_doubles(group, result_.pairs.back());
      }
    }
    // So many are keys that came round again.
    if (20 * result_.doubles.size() > result_.pairs.size()) {
      result_.doubles.clear();
    }
    const auto time_of = [&](Pair pair) { return left_[pair.left].time; };
    std::ranges::stable_sort(std::span(result_.pairs).subspan(sorted), {}, time_of);
    std::ranges::inplace_merge(result_.pairs, result_.pairs.begin() + sorted, {}, time_of);
    return std::move(result_);
  }

private:
  /// A left event whose key the right side has too.
  struct Probe {
    double t;
    const Group* group;
  };

  /// Probes, and the times on the right clock, that no track has claimed yet.
  struct Region {
    std::size_t first;
    std::size_t end;
    double earliest = -HUGE_VAL;
    double latest = HUGE_VAL;
  };

  /// An offset that held up to the probe `at`, and how much it moved from one probe to the next.
  struct Guess {
    std::size_t at;
    Point point;
    double scatter;
  };

  [[nodiscard]] double left_time(std::uint32_t i) const { return minus(left_[i].time, origin_.x); }
  [[nodiscard]] double right_time(const Sighting& event) const {
    return minus(event.time, origin_.y);
  }
  [[nodiscard]] bool is_unique(const Group& group) const {
    return group.left_end - group.left == 1 &&
           (settings_.broadcast || group.right_end - group.right == 1);
  }
  [[nodiscard]] std::span<const Sighting> partners(const Group& group) const {
    return right_.subspan(group.right, group.right_end - group.right);
  }
  /// How many of `events` are before `time`.
  [[nodiscard]] std::size_t rank(std::span<const Sighting> events, double time) const {
    const auto is_before = [&](const Sighting& event) { return right_time(event) < time; };
    return std::ranges::partition_point(events, is_before) - events.begin();
  }
  [[nodiscard]] std::size_t nearest(std::span<const Sighting> events, double time) const {
    const std::size_t next = rank(events, time);
    const bool earlier = next == events.size() || (next > 0 && time - right_time(events[next - 1]) <
                                                                   right_time(events[next]) - time);
    return earlier ? next - 1 : next;
  }
  [[nodiscard]] Point nearest_offset(const Probe& probe, double offset) const {
    const std::span<const Sighting> events = partners(*probe.group);
    return {probe.t, right_time(events[nearest(events, probe.t + offset)]) - probe.t};
  }

  void note_doubles(const Group& group, Pair chosen) {
    for (std::uint32_t r = group.right; r < group.right_end; ++r) {
      if (r != chosen.right) {
        result_.doubles.push_back({chosen.left, r});
      }
    }
  }

  std::vector<Point> pair_unique_keys() {
    std::vector<Pair>& pairs = result_.pairs;
    for (const Group& group : groups_) {
      for (std::uint32_t r = group.right; r < group.right_end && is_unique(group); ++r) {
        pairs.push_back({group.left, r});
      }
    }
    std::ranges::stable_sort(pairs, {}, [&](Pair pair) { return left_[pair.left].time; });
    std::vector<Point> track;
    track.reserve(pairs.size());
    for (const Pair pair : pairs) {
      track.push_back(
          {left_time(pair.left), right_time(right_[pair.right]) - left_time(pair.left)});
    }
    drop_wrapped_keys(track);
    return track;
  }

  /// Where two traces overlap only in part, a key that wrapped can occur once in each by chance.
  /// Such pairs come in runs that are both much noisier than the true ones and far from them.
  void drop_wrapped_keys(std::vector<Point>& track) {
    constexpr std::size_t block = 16;
    const std::size_t blocks = track.size() / block;
    const auto part = [&](std::size_t i) { return std::span(track).subspan(i * block, block); };
    std::vector<double> scatters;
    for (std::size_t i = 0; i < blocks; ++i) {
      scatters.push_back(scatter_of(part(i)) + settings_.resolution);
    }
    std::vector<double> ranked = scatters;
    const double noisy = 30 * quantile(ranked, 0.1);
    std::vector<Point> calm;
    for (std::size_t i = 0; i < blocks; ++i) {
      if (scatters[i] < noisy) {
        calm.push_back(middle_point(part(i)));
      }
    }
    const Trend trend(calm);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < track.size(); ++i) {
      // A block in which a run ends is judged by the noise of that run.
      double scatter = 0;
      for (std::size_t near = std::max(i / block, std::size_t{1}) - 1;
           near < std::min(i / block + 2, blocks); ++near) {
        scatter = std::max(scatter, scatters[near]);
      }
      if (scatter <= noisy || std::abs(track[i].v - trend(track[i].t)) < 50 * scatter) {
        track[kept] = track[i];
        result_.pairs[kept++] = result_.pairs[i];
      }
    }
    track.resize(kept);
    result_.pairs.resize(kept);
  }

  [[nodiscard]] double repeat_distance() const {
    std::vector<double> distances;
    for (const std::span<const Sighting> events : {left_, right_}) {
      for (std::size_t i = 1; i < events.size(); i += events.size() / 8192 * 2 + 1) {
        if (events[i].key == events[i - 1].key) {
          distances.push_back(minus(events[i].time, events[i - 1].time));
        }
      }
    }
    return distances.empty() ? HUGE_VAL : median(std::move(distances));
  }

  [[nodiscard]] Guess try_offset(std::size_t at, double offset, std::size_t stride,
                                 std::size_t steps) const {
    std::array<Point, 3> recent;
    recent.fill({probes_[at].t, offset});
    std::array<double, trial_steps> moves{};
    std::array<Point, trial_steps + 1> way{recent[0]};
    for (std::size_t step = 0; step < steps; ++step) {
      recent[step % 3] = nearest_offset(probes_[at + (step + 1) * stride], way[step].v);
      moves[step] = std::abs(recent[step % 3].v - way[step].v);
      way[step + 1] = middle_point(recent);
      if (std::abs(way[step + 1].v - way[step].v) > repeat_ / 2) {
        // It has hopped to an alias, whose calm is not its own.
        std::fill(moves.begin() + step + 1, moves.end(), moves[step]);
        std::fill(way.begin() + step + 2, way.end(), way[step + 1]);
        break;
      }
    }
    std::array ranked = moves;
    const double scatter = quantile(std::span(ranked).first(steps), 0.5) + settings_.resolution;
    // A trial that runs past the end of the other trace loses its track there.
    while (steps > 0 && moves[steps - 1] > 10 * scatter) {
      --steps;
    }
    return {at + steps * stride, way[steps], scatter};
  }

  [[nodiscard]] double hinted_offset(double t) const {
    return minus(settings_.hint(moved(origin_.x, t)), origin_.y) - t;
  }

  /// One guess for each partner that the probe `at` can have, the calmest first.
  [[nodiscard]] std::vector<Guess> guesses_from(std::size_t at, const Region& region,
                                                std::size_t stride, std::size_t steps) const {
    const std::size_t most = settings_.hint ? 64 : 65536;
    const double t = probes_[at].t;
    std::span<const Sighting> events = partners(*probes_[at].group);
    events = events.first(rank(events, region.latest));
    events = events.subspan(rank(events, region.earliest));
    if (settings_.hint && events.size() > most) {
      const std::size_t middle = std::max(rank(events, t + hinted_offset(t)), most / 2);
      events = events.subspan(std::min(middle - most / 2, events.size() - most), most);
    }
    std::vector<Guess> guesses;
    for (const Sighting& event : events.first(std::min(events.size(), most))) {
      guesses.push_back(try_offset(at, right_time(event) - t, stride, steps));
    }
    std::ranges::stable_sort(guesses, {}, &Guess::scatter);
    return guesses;
  }

  /// The offset that clearly fits best somewhere in `region`. A tie is left in `tie`.
  std::optional<Guess> seed(const Region& region, bool may_use_hint,
                            std::optional<double>& tie) const {
    constexpr std::size_t anchors = 8;
    const std::size_t count = region.end - region.first;
    const std::size_t stride = std::clamp<std::size_t>(count / (anchors * trial_steps), 1, 16);
    const std::size_t steps = std::min(trial_steps, count / 2);
    std::vector<std::vector<Guess>> trials;
    std::optional<Guess> best;
    for (std::size_t anchor = 0; anchor < anchors; ++anchor) {
      const std::size_t at = region.first + (count - 1 - stride * steps) * anchor / (anchors - 1);
      const std::vector<Guess>& guesses =
          trials.emplace_back(guesses_from(at, region, stride, steps));
      if (!guesses.empty() && (!best || guesses[0].scatter < best->scatter)) {
        best = guesses[0];
      }
    }
    if (!best) {
      return std::nullopt;
    }

    // Short trials differ by chance, so they need a wider lead.
    const double rival_scatter = steps < 4 ? HUGE_VAL : best->scatter * (steps < 32 ? 8 : 2.5);
    std::vector<Guess> rivals;
    for (const std::vector<Guess>& guesses : trials) {
      for (std::size_t i = 0; i < guesses.size() && guesses[i].scatter < rival_scatter; ++i) {
        rivals.push_back(guesses[i]);
        const double apart = std::abs(guesses[i].point.v - guesses[0].point.v);
        if (apart > std::min(10 * best->scatter, repeat_ / 2)) {
          tie = std::min(tie.value_or(apart), apart);
        }
      }
    }
    // Where the traces overlap in part, each anchor may see only one alias. A step could explain
    // why they differ, but no step takes a later event to an earlier time.
    for (std::size_t i = 1; i < rivals.size() && !tie; ++i) {
      const Point earlier = rivals[i - 1].point;
      const Point later = rivals[i].point;
      if (earlier.v - later.v > std::abs(later.t - earlier.t) + 10 * rival_scatter) {
        tie = earlier.v - later.v;
      }
    }
    if (!tie) {
      return best;
    }
    if (!settings_.hint || !may_use_hint) {
      return std::nullopt;
    }
    tie.reset();
    return std::ranges::min(rivals, {}, [&](const Guess& guess) {
      return std::abs(guess.point.v - hinted_offset(guess.point.t));
    });
  }

  /// Follows a guess forward (`way` 1) or back, and returns the last probe that was on its track.
  Guess follow(const Guess& start, const Region& region, std::ptrdiff_t way,
               std::vector<Point>& track) const {
    constexpr double unknown_drift = 200e-6;
    constexpr int most_misses = 32;
    const auto stride = static_cast<std::ptrdiff_t>(probes_.size() / 131072 + 1) * way;
    std::array<Point, 5> recent;
    recent.fill(start.point);
    Guess last = start;
    int misses = 0;
    for (std::size_t at = start.at + (way < 0 ? 0 : stride);
         at >= region.first && at < region.end && misses < most_misses; at += stride) {
      const Point base = middle_point(recent);
      const double baseline = base.t - start.point.t;
      const double blur = 1000 * start.scatter;
      const double slope =
          (base.v - start.point.v) * baseline / (baseline * baseline + blur * blur);
      const double ahead = probes_[at].t - base.t;
      const double expected = base.v + slope * ahead;
      const Point point = nearest_offset(probes_[at], expected);
      const double doubt = unknown_drift + start.scatter / (std::abs(baseline) + blur);
      if (std::abs(point.v - expected) > 10 * start.scatter + doubt * std::abs(ahead)) {
        ++misses;
        continue;
      }
      misses = 0;
      recent[track.size() % recent.size()] = point;
      track.push_back(point);
      last = {at, point, start.scatter};
    }
    return last;
  }

  Tracks find_tracks() {
    constexpr std::size_t most_searches = 32;
    for (const Group& group : groups_) {
      for (std::uint32_t l = group.left; l < group.left_end; ++l) {
        probes_.push_back({left_time(l), &group});
      }
    }
    std::ranges::stable_sort(probes_, {}, &Probe::t);
    repeat_ = repeat_distance();

    Tracks tracks;
    std::vector<Region> regions{{0, probes_.size()}};
    double first_scatter = HUGE_VAL;
    for (std::size_t i = 0; i < std::min(regions.size(), most_searches); ++i) {
      const Region region = regions[i];
      std::optional<double> tie;
      const std::optional<Guess> guess = seed(region, i == 0, i == 0 ? result_.tie : tie);
      if (!guess || guess->scatter > 3 * first_scatter) {
        continue;
      }
      first_scatter = i == 0 ? guess->scatter : first_scatter;
      std::vector<Point>& track = tracks.emplace_back(1, guess->point);
      const Guess first = follow(*guess, region, -1, track);
      const Guess last = follow(*guess, region, 1, track);
      std::ranges::stable_sort(track, {}, &Point::t);
      for (const Region rest :
           {Region{region.first, first.at, region.earliest, first.point.t + first.point.v},
            Region{last.at + 1, region.end, last.point.t + last.point.v, region.latest}}) {
        if (rest.end - rest.first >= trial_steps) {
          regions.push_back(rest);
        }
      }
    }
    return tracks;
  }

  /// A hub sends the same keys to several devices, so most of its events have no partner here and
  /// would lead a track astray. Those of the device all have one.
  Tracks find_tracks_from_the_right() {
    PairingSettings turned{.resolution = settings_.resolution};
    if (settings_.hint) {
      // Both clocks run at about one rate, so each round comes much nearer to the inverse.
      turned.hint = [this](Time right) {
        constexpr int rounds = 12;
        Time left = origin_.x;
        for (int round = 0; round < rounds; ++round) {
          left = saturated(Int128{left} + right - settings_.hint(left));
        }
        return left;
      };
    }
    Pairer mirror(right_, left_, turned);
    mirror.origin_ = {origin_.y, origin_.x};
    Tracks tracks = mirror.find_tracks();
    result_.tie = mirror.result_.tie;
    for (std::vector<Point>& track : tracks) {
      for (Point& point : track) {
        point = {point.t + point.v, -point.v};
      }
      std::ranges::stable_sort(track, {}, &Point::t);
    }
    return tracks;
  }

  /// Pairs events that the track cannot tell apart. The n-th arrival is never before the n-th
  /// sending, and the first never before the first, so these pairs are causal even if they are
  /// wrong.
  void pair_cluster(const Group& cluster, double expected) {
    const std::uint32_t lefts = cluster.left_end - cluster.left;
    const std::uint32_t rights = cluster.right_end - cluster.right;
    if (lefts == 0 || rights == 0) {
      return;
    }
    if (lefts == rights || (lefts == 1 && settings_.broadcast)) {
      for (std::uint32_t i = 0; i < rights; ++i) {
        result_.pairs.push_back({cluster.left + std::min(i, lefts - 1), cluster.right + i});
      }
    } else {
      const std::size_t chosen = lefts == 1 ? nearest(partners(cluster), expected) : 0;
      result_.pairs.push_back({cluster.left, cluster.right + static_cast<std::uint32_t>(chosen)});
    }
  }

  /// Merges a key's events along the track, and cuts them into clusters at pauses beyond `gate`.
  void pair_by_course(const Group& group, const Course& course, double gate) {
    const auto arrival = [&](std::uint32_t l) {
      return l < group.left_end ? left_time(l) + course(left_time(l)) : HUGE_VAL;
    };
    Group cluster{group.left, group.left, group.right, group.right};
    double next_left = arrival(group.left);
    double first_left = next_left;
    double previous = -HUGE_VAL;
    while (cluster.left_end < group.left_end || cluster.right_end < group.right_end) {
      const double next_right =
          cluster.right_end < group.right_end ? right_time(right_[cluster.right_end]) : HUGE_VAL;
      const double time = std::min(next_left, next_right);
      if (time - previous > gate) {
        pair_cluster(cluster, first_left);
        cluster = {cluster.left_end, cluster.left_end, cluster.right_end, cluster.right_end};
        first_left = next_left;
      }
      previous = time;
      if (next_left < next_right || cluster.right_end == group.right_end) {
        next_left = arrival(++cluster.left_end);
      } else {
        ++cluster.right_end;
      }
    }
    pair_cluster(cluster, first_left);
  }

  static constexpr std::size_t trial_steps = 48;

  std::span<const Sighting> left_;
  std::span<const Sighting> right_;
  const PairingSettings& settings_;
  std::vector<Group> groups_;
  Knot origin_;
  std::vector<Probe> probes_;  // In order of time.
  double repeat_ = HUGE_VAL;
  Pairing result_;
};

}  // namespace

Pairing pair_up(std::span<const Sighting> left, std::span<const Sighting> right,
                const PairingSettings& settings) {
  return Pairer(left, right, settings).run();
}

}  // namespace tracebraid::match
