// Two passes over both sides, key by key. The first takes a sample, which gives the course. The
// second pairs each key's events along it, so that only one key's are in memory at a time.

#include "match/pairing/pairing.hpp"

#include "clock/fit/statistics.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

/// The events of one key.
struct Group {
  std::vector<Sighting> left;
  std::vector<Sighting> right;
  std::size_t first_arrival = 0;
};

template <typename Visit>
void for_each_shared_key(Side left, Side right, Visit visit) {
  auto l = left.events->begin();
  auto r = right.events->begin();
  Group group;
  const auto take = [](auto& cursor, std::vector<Sighting>& events) {
    events.clear();
    for (const std::uint64_t key = cursor->key; !cursor.done() && cursor->key == key; ++cursor) {
      events.push_back(*cursor);
    }
  };
  while (!l.done() && !r.done()) {
    const std::uint64_t key = std::max(l->key, r->key);
    if (l->key != r->key) {
      (l->key < key ? l : r).skip_while([key](const Sighting& event) { return event.key < key; });
      continue;
    }
    group.first_arrival = r.index();
    take(l, group.left);
    take(r, group.right);
    visit(group);
  }
}

class Pairer {
public:
  Pairer(const Nominal& left, const Nominal& right, const Course& course, const Rule& rule,
         Pairing& out)
      : left_(left), right_(right), course_(course), rule_(rule), out_(out) {}

  void pair(const Group& group) {
    group_ = &group;
    const bool is_unique = group.left.size() == 1 && (group.right.size() == 1 || rule_.broadcast);
    if (course_.keys_are_unique && is_unique) {
      for (std::size_t r = 0; r < group.right.size(); ++r) {
        if (!course_.disowns({left_(group.left[0].reading), time_of(r)})) {
          add(0, r);
        }
      }
    } else if (!rule_.once) {
      const std::size_t before = out_.pairs.size();
      pair_by_course();
      if (course_.keys_are_unique && group.left.size() == 1 && out_.pairs.size() > before) {
        note_doubles();
      }
    }
  }

private:
  /// A left event, and when its partner is due.
  struct Due {
    std::size_t left;
    Time time;
  };

  [[nodiscard]] Time time_of(std::size_t r) const { return right_(group_->right[r].reading); }
  [[nodiscard]] Pair pair_of(std::size_t l, std::size_t r) const {
    return {group_->left[l], group_->right[r], group_->first_arrival + r};
  }

  void add(std::size_t l, std::size_t r) {
    out_.pairs.push_back(pair_of(l, r));
    last_right_ = r;
  }

  void note_doubles() {
    for (std::size_t r = 0; r < group_->right.size(); ++r) {
      if (r != last_right_) {
        out_.doubles.push_back(pair_of(0, r));
      }
    }
  }

  /// Merges a key's events along the course, and cuts them into clusters at pauses beyond its gate.
  void pair_by_course() {
    dues_.clear();
    for (std::size_t l = 0; l < group_->left.size(); ++l) {
      if (const std::optional<Time> time = course_.arrival(left_(group_->left[l].reading))) {
        dues_.push_back({l, *time});
      }
    }
    const std::size_t rights = group_->right.size();
    for (std::size_t l = 0, r = 0; l < dues_.size() && r < rights;) {
      const std::size_t first_left = l;
      const std::size_t first_right = r;
      for (Time previous = std::min(dues_[l].time, time_of(r)); l < dues_.size() || r < rights;) {
        const bool is_left = r == rights || (l < dues_.size() && dues_[l].time < time_of(r));
        const Time time = is_left ? dues_[l].time : time_of(r);
        if (minus(time, previous) > course_.gate) {
          break;
        }
        previous = time;
        ++(is_left ? l : r);
      }
      if (l > first_left && r > first_right) {
        pair_cluster(std::span(dues_).subspan(first_left, l - first_left), first_right, r);
      }
    }
  }

  /// Where the course cannot tell the events apart, the n-th arrival is never before the n-th
  /// sending, and the first never before the first, so those pairs are causal even if wrong.
  void pair_cluster(std::span<const Due> dues, std::size_t first, std::size_t end) {
    if (dues.size() == end - first || (dues.size() == 1 && rule_.broadcast)) {
      for (std::size_t r = first; r < end; ++r) {
        add(dues[std::min(r - first, dues.size() - 1)].left, r);
      }
    } else if (dues.size() == 1) {
      add(dues[0].left, nearest(dues[0].time, first, end));
    } else if (!pair_evident(dues, first, end) && !rule_.simultaneous) {
      add(dues[0].left, first);
    }
  }

  /// Pairs the events that are on the course with no rival near, as the last of some retries is.
  bool pair_evident(std::span<const Due> dues, std::size_t first, std::size_t end) {
    const std::size_t before = out_.pairs.size();
    for (std::size_t i = 0; i < dues.size() && first < end; ++i) {
      const auto is_apart = [&](std::size_t other) {
        return other >= dues.size() ||
               std::abs(minus(dues[other].time, dues[i].time)) > 2 * course_.tight_gate;
      };
      const std::size_t r = nearest(dues[i].time, first, end);
      if (is_apart(i - 1) && is_apart(i + 1) &&
          std::abs(minus(time_of(r), dues[i].time)) <= course_.tight_gate) {
        add(dues[i].left, r);
        first = r + 1;
      }
    }
    return out_.pairs.size() > before;
  }

  [[nodiscard]] std::size_t nearest(Time time, std::size_t first, std::size_t end) const {
    const auto begin = group_->right.begin();
    const auto is_before = [&](const Sighting& event) { return right_(event.reading) < time; };
    const std::size_t next = std::partition_point(begin + first, begin + end, is_before) - begin;
    const bool earlier = next == end || (next > first && minus(time, time_of(next - 1)) <
                                                             minus(time_of(next), time));
    return earlier ? next - 1 : next;
  }

  const Nominal& left_;
  const Nominal& right_;
  const Course& course_;
  const Rule& rule_;
  Pairing& out_;
  const Group* group_ = nullptr;
  std::vector<Due> dues_;
  std::size_t last_right_ = 0;
};

Course course_of(const Catalog& catalog, Side left, Side right, const PairingSettings& settings) {
  const std::size_t stride =
      std::min(left.events->size(), right.events->size()) / threshold::most_sampled_events + 1;
  std::array<std::vector<KeyedTime>, 2> sample;
  const auto add = [&](std::size_t side, MemberId clock, std::span<const Sighting> events) {
    for (const Sighting& event : events) {
      sample[side].push_back({event.key, catalog[clock].nominal(event.reading)});
    }
  };
  // The first key is always taken, since a long side may have but a few.
  for_each_shared_key(left, right, [&](const Group& group) {
    if (sample[0].empty() || scrambled(group.left[0].key) % stride == 0) {
      add(0, left.clock, group.left);
      add(1, right.clock, group.right);
    }
  });
  return find_course(sample[0], sample[1], settings);
}

}  // namespace

Pairing pair_up(const Catalog& catalog, Side left, Side right, const Rule& rule,
                const std::shared_ptr<Spool>& spool, std::function<Time(Time)> hint) {
  const Course course = course_of(
      catalog, left, right,
      {catalog.resolution(left.clock) + catalog.resolution(right.clock), rule, std::move(hint)});
  Pairing pairing(spool);
  pairing.rhythm = course.rhythm;
  pairing.tie = course.tie;
  pairing.lost_before = course.lost_before;
  pairing.lost_after = course.lost_after;
  if (course.tracks.empty()) {
    return pairing;
  }
  Pairer pairer(catalog[left.clock].nominal, catalog[right.clock].nominal, course, rule, pairing);
  for_each_shared_key(left, right, [&](const Group& group) { pairer.pair(group); });
  if (static_cast<double>(pairing.doubles.size()) >
      threshold::most_doubles_share * static_cast<double>(pairing.pairs.size())) {
    pairing.doubles = Tape<Pair>(spool);
  }
  pairing.pairs.seal();
  return pairing;
}

}  // namespace tracebraid::match
