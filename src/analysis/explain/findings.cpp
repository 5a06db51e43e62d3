#include "analysis/explain/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/explain/episodes.hpp"
#include "base/bytes.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::analysis {
namespace {

// A slow episode lies above the median by both of these.
/// In median absolute deviations. For a bell curve, this is Tukey's fence for what is "far out".
constexpr int deviations_to_be_slow = 7;
/// In percent of the median. Where durations hardly vary, nobody would call less than this slow.
constexpr int percent_more_to_be_slow = 50;

constexpr std::size_t most_slices_of_a_cause = 3;
/// A slice is named for a cause if it holds this share of its time, in percent.
constexpr int least_percent_of_a_named_slice = 10;

/// The value below which this share lies. It reorders them.
std::int64_t percentile(std::vector<std::int64_t>& values, std::size_t percent) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>((values.size() * percent + 99) / 100 - 1);
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

std::int64_t saturated(Int128 number) {
  return static_cast<std::int64_t>(std::min<Int128>(number, end_of_time));
}

std::int64_t sum_of_bounds(std::int64_t one, std::int64_t other) {
  return one == no_bound || other == no_bound ? no_bound : saturated(Int128{one} + other);
}

Holdup place_of(const Holdup& holdup) { return {holdup.state, holdup.source, holdup.thread}; }

void measure_spread(const Paths& paths, Findings& findings) {
  std::vector<std::int64_t> durations(paths.size());
  for (std::size_t number = 0; number < paths.size(); ++number) {
    durations[number] = paths.duration_of(number);
  }
  findings.shortest = std::ranges::min(durations);
  findings.worst = paths.longest();
  findings.longest = durations[findings.worst];
  findings.percentile_99 = percentile(durations, 99);
  findings.percentile_90 = percentile(durations, 90);
  findings.median = percentile(durations, 50);
  for (std::int64_t& duration : durations) {
    duration = std::abs(duration - findings.median);
  }
  findings.slow_above = saturated(
      findings.median + std::max(Int128{percentile(durations, 50)} * deviations_to_be_slow,
                                 Int128{findings.median} * percent_more_to_be_slow / 100));
}

/// The episode with the median duration may have come by it in a rare way. So of those nearest to
/// the median, this takes the one that is closest to their median in every state on every thread.
std::size_t most_usual_episode(const Paths& paths, std::int64_t median) {
  constexpr std::size_t most_candidates = 63;
  constexpr std::size_t episodes_for_a_candidate = 10;
  const std::size_t count = std::min(paths.size() / episodes_for_a_candidate + 1, most_candidates);
  std::set<std::pair<std::int64_t, std::size_t>> nearest;
  for (std::size_t number = 0; number < paths.size(); ++number) {
    const std::pair candidate(std::abs(paths.duration_of(number) - median), number);
    if (nearest.size() < count || candidate < *nearest.rbegin()) {
      nearest.insert(candidate);
    }
    if (nearest.size() > count) {
      nearest.erase(std::prev(nearest.end()));
    }
  }

  std::vector<std::size_t> numbers;
  std::map<Holdup, std::vector<std::int64_t>> times;  // By candidate.
  Paths::Reader reader(paths);
  for (const auto& [distance, number] : nearest) {
    for (const PathStep& step : reader.read(number).steps) {
      const Holdup place = place_of(paths.circumstances[step.circumstance]);
      times.try_emplace(place, count).first->second[numbers.size()] += step.duration;
    }
    numbers.push_back(number);
  }
  std::vector<Int128> distances(count);
  for (const auto& [place, spent] : times) {
    std::vector<std::int64_t> reordered = spent;
    const std::int64_t usual = percentile(reordered, 50);
    for (std::size_t index = 0; index < count; ++index) {
      distances[index] += std::abs(spent[index] - usual);
    }
  }
  return numbers[std::ranges::min_element(distances) - distances.begin()];
}

/// Sorts the slow episodes by what they spent the most time in, beyond what the typical one did.
///
/// It first looks at where they waited and in which state, and only then at `by`: a thread that
/// waits for its CPU behind ten others has one reason to be late, and not ten small ones.
class CauseFinder {
public:
  CauseFinder(const Paths& paths, std::size_t typical) : paths_(paths) {
    std::map<Holdup, std::uint32_t> numbers;
    for (const Circumstance& each : paths.circumstances) {
      const auto number_of = [&](const Holdup& holdup) {
        return numbers.try_emplace(holdup, numbers.size()).first->second;
      };
      numbers_.push_back({number_of(place_of(each)), number_of(each)});
    }
    typical_ = spending_of(typical);
  }

  void take(std::size_t episode) {
    const Spending spent = spending_of(episode);
    const auto excess = [&](const auto& part) {
      return part.second.time - typical(part.first).time;
    };
    const auto largest = std::ranges::max_element(spent, {}, excess);
    const Part& part = largest->second;
    const std::uint32_t example = main_circumstance(part, typical(largest->first));

    Group& group = groups_[numbers_[example].exact];
    group.example = example;
    group.episodes.push_back(episode);
    group.losses.push_back(excess(*largest));
    for (const auto& [circumstance, time] : part.by_circumstance) {
      group.slices[paths_.circumstances[circumstance].slice] += time;
    }
    for (const auto& [circumstance, time] : typical(largest->first).by_circumstance) {
      group.slices[paths_.circumstances[circumstance].slice] -= time;
    }

    // The cause is in doubt if error could put another part ahead of it, or take all its excess.
    std::int64_t error = error_of(*largest);
    bool is_doubtful = error > 0 && error >= excess(*largest);
    for (const auto& other : spent) {
      const std::int64_t both = sum_of_bounds(error_of(*largest), error_of(other));
      error = both == no_bound ? no_bound : error;
      is_doubtful = is_doubtful || (&other != &*largest && both > 0 &&
                                    both >= Int128{excess(*largest)} - excess(other));
    }
    group.is_unbounded = group.is_unbounded || error == no_bound;
    group.doubtful += is_doubtful || error == no_bound ? 1 : 0;
  }

  [[nodiscard]] std::vector<Findings::Cause> causes() {
    std::vector<Findings::Cause> causes;
    for (auto& [number, group] : groups_) {
      std::ranges::stable_sort(group.episodes, std::greater(),
                               [&](std::size_t episode) { return paths_.duration_of(episode); });
      causes.push_back({paths_.circumstances[group.example], group.episodes,
                        percentile(group.losses, 50),
                        main_slices({group.slices.begin(), group.slices.end()}),
                        paths_.circumstances[group.example].waiter, doubt_about(group)});
    }
    std::ranges::stable_sort(causes, std::greater(), [](const Findings::Cause& cause) {
      return Int128{cause.lost} * cause.episodes.size();
    });
    return causes;
  }

private:
  /// Of a circumstance's Holdup, without and with its `by`.
  struct Numbers {
    std::uint32_t place;
    std::uint32_t exact;
  };
  struct Part {
    std::int64_t time = 0;
    std::int64_t error = 0;  // Of the messages in it. One clock's own error does not add up.
    std::map<std::uint32_t, std::int64_t> by_circumstance;
  };
  using Spending = std::map<std::uint32_t, Part>;  // By place.
  struct Group {
    std::uint32_t example = 0;
    std::vector<std::size_t> episodes;
    std::vector<std::int64_t> losses;
    std::map<std::string_view, Int128> slices;
    std::size_t doubtful = 0;
    bool is_unbounded = false;
  };

  Spending spending_of(std::size_t episode) {
    Spending spent;
    for (const PathStep& step : reader_.read(episode).steps) {
      Part& part = spent[numbers_[step.circumstance].place];
      part.time += step.duration;
      part.by_circumstance[step.circumstance] += step.duration;
      if (paths_.circumstances[step.circumstance].state == StepState::message) {
        part.error = sum_of_bounds(part.error, step.latency_error);
      }
    }
    return spent;
  }

  [[nodiscard]] const Part& typical(std::uint32_t place) const {
    static const Part none;
    const auto found = typical_.find(place);
    return found != typical_.end() ? found->second : none;
  }

  /// How far the excess of a part may be off.
  [[nodiscard]] std::int64_t error_of(const Spending::value_type& part) const {
    return sum_of_bounds(part.second.error, typical(part.first).error);
  }

  /// The longest of those that have the `by` with the largest excess.
  [[nodiscard]] std::uint32_t main_circumstance(const Part& part, const Part& usual) const {
    std::map<std::uint32_t, std::int64_t> excess;
    for (const auto& [circumstance, time] : part.by_circumstance) {
      excess[numbers_[circumstance].exact] += time;
    }
    for (const auto& [circumstance, time] : usual.by_circumstance) {
      excess[numbers_[circumstance].exact] -= time;
    }
    return std::ranges::max_element(part.by_circumstance, {},
                                    [&](const auto& entry) {
                                      return std::pair(excess[numbers_[entry.first].exact],
                                                       entry.second);
                                    })
        ->first;
  }

  static std::string doubt_about(const Group& group) {
    if (group.doubtful == 0) {
      return {};
    }
    return fmt::format(
        "Clock error could change this for {} of them: {}.", group.doubtful,
        group.is_unbounded
            ? "a message on the path is timed by clocks that have no bound"
            : "the flight of the messages is known too roughly to rule out another cause");
  }

  const Paths& paths_;
  Paths::Reader reader_{paths_};
  std::vector<Numbers> numbers_;  // By circumstance.
  Spending typical_;
  std::map<std::uint32_t, Group> groups_;  // By `Numbers::exact`.
};

/// What the clocks leave open about the typical episode, and with it about all.
void add_clock_notes(const Paths& paths, Findings& findings) {
  /// A bound of this share of an episode, in percent, is worth a word.
  constexpr int notable_percent = 10;
  const auto is_notable = [&](std::int64_t error) {
    return error != 0 && Int128{error} * 100 >= Int128{findings.median} * notable_percent;
  };
  Paths::Reader reader(paths);
  const Path& typical = reader.read(findings.typical);
  if (typical.duration_error == no_bound) {
    findings.notes.emplace_back(
        "The clocks that time the begin and the end have no bound, so every duration may be off by "
        "any amount. `tracebraid clocks` says what would relate them.");
  } else if (is_notable(typical.duration_error)) {
    findings.notes.push_back(fmt::format("Clock error makes a duration uncertain by up to {}.",
                                         format_duration(typical.duration_error)));
  }
  std::map<std::pair<std::string, std::string>, std::int64_t> widest;
  for (const PathStep& step : typical.steps) {
    if (const Circumstance& what = paths.circumstances[step.circumstance];
        what.state == StepState::message) {
      std::int64_t& error = widest[std::minmax(what.source, what.by)];
      error = error == no_bound || step.latency_error == no_bound
                  ? no_bound
                  : std::max(error, step.latency_error);
    }
  }
  for (const auto& [ends, error] : widest) {
    if (error == no_bound || is_notable(error)) {
      findings.notes.push_back(fmt::format(
          "Clock error makes the flight of a message between {} and {} uncertain by {}.",
          ends.first, ends.second,
          error == no_bound ? "an amount that has no bound" : "up to " + format_duration(error)));
    }
  }
}

}  // namespace

std::vector<SliceShare> main_slices(std::vector<std::pair<std::string_view, Int128>> slices) {
  std::ranges::stable_sort(slices, std::greater(), [](const auto& each) { return each.second; });
  Int128 all = 0;
  for (const auto& [name, time] : slices) {
    all += std::max<Int128>(time, 0);
  }
  std::vector<SliceShare> shares;
  for (const auto& [name, time] : slices) {
    const auto percent = static_cast<int>(time > 0 ? (time * 100 + all / 2) / all : 0);
    if (!name.empty() && shares.size() < most_slices_of_a_cause &&
        percent >= least_percent_of_a_named_slice) {
      shares.push_back({std::string(name), percent});
    }
  }
  return shares;
}

std::shared_ptr<const Explained> explain(const Braid& braid, const EpisodeOptions& episodes) {
  auto explained = std::make_shared<Explained>(Explained{find_paths(braid, episodes)});
  const Paths& paths = *explained->paths;
  Findings& findings = explained->findings;
  if (paths.size() == 0) {
    throw UsageError("no episode that has an end begins between --begin and --end");
  }
  measure_spread(paths, findings);
  findings.typical = most_usual_episode(paths, findings.median);
  CauseFinder finder(paths, findings.typical);
  for (std::size_t number = 0; number < paths.size(); ++number) {
    if (paths.duration_of(number) > findings.slow_above) {
      finder.take(number);
    }
  }
  findings.causes = finder.causes();
  findings.unfinished = paths.unfinished;
  if (paths.unfinished != 0) {
    findings.notes.push_back(fmt::format("{} began and had no end in the trace.",
                                         counted(paths.unfinished, "more episode")));
  }
  add_clock_notes(paths, findings);
  return explained;
}

}  // namespace tracebraid::analysis
