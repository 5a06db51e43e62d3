#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

struct KeyedTime {
  std::uint64_t key;
  Time time;
};

struct PairingSettings {
  double resolution = 2;  ///< Of both clocks together.
  const Rule& rule;
  /// Roughly when, on the right clock, a time on the left clock is. It only breaks ties.
  std::function<Time(Time)> hint;
};

/// Several offsets fit the repeating keys alike.
struct Tie {
  double spacing = 0;    ///< How far apart they are.
  bool is_calm = false;  ///< They all fit well, as in periodic traffic, and not all badly.
  /// For each, a time on the left clock and its partner on the right, in order of the latter.
  std::vector<Knot> rivals;
};

/// How far a pair usually lies from the line through its neighbours, and how far apart pairs are.
struct Rhythm {
  double jitter = HUGE_VAL;
  double spacing = 0;

  Rhythm() = default;
  /// `pairs` are in order of x. With too few, nothing is known.
  explicit Rhythm(std::span<const Knot> pairs);
};

/// Roughly when, on the right clock, the events of the left have their partners.
struct Course {
  /// A stretch over which the offset was followed without a break.
  struct Track {
    TimeSpan reach;
    Polyline line;
  };

  /// A run of unique keys in which those pairs are false that lie `distance` off the track.
  struct NoisyRun {
    TimeSpan span;
    double distance;
  };

  std::vector<Track> tracks;  ///< In order. None if nothing pairs.
  std::vector<NoisyRun> noisy_runs;
  bool keys_are_unique = false;  ///< Mostly so.
  double gate = 0;        ///< Events of one key that are farther apart do not belong together.
  double tight_gate = 0;  ///< Most partners lie this close to the track.
  Rhythm rhythm;
  std::optional<Tie> tie;
  bool lost_before = false;  ///< As in FitSettings.
  bool lost_after = false;

  [[nodiscard]] std::optional<Time> arrival(Time left) const;
  /// True for two events that share a unique key only because the keys came round again.
  [[nodiscard]] bool disowns(Knot pair) const;
};

/// Both lists are in order of key and then time, and have the same keys.
[[nodiscard]] Course find_course(std::span<const KeyedTime> left, std::span<const KeyedTime> right,
                                 const PairingSettings& settings);

}  // namespace tracebraid::match
