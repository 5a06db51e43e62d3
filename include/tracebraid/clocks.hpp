#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid {

/// What relates a clock to another.
enum class Evidence : std::uint8_t {
  reference,       ///< It is the timeline's own clock.
  same_clock,      ///< One UUID, one global Perfetto clock, or `--same-clock`.
  snapshots,       ///< Both clocks were read at one instant.
  matched_events,  ///< Messages, or events of one instant.
  offset,          ///< `--offset`.
  wall_clock,      ///< Both count from the Unix epoch.
  previous_epoch,  ///< None: it follows on from the same counter before its reset.
  none,            ///< None: it starts where the timeline starts.
};

/// In snake_case, as spelt above.
[[nodiscard]] std::string_view to_string(Evidence evidence);

/// How each clock was placed on the timeline. All times and durations are in nanoseconds.
struct ClockReport {
  /// Something that happened to a clock, as the evidence shows it.
  struct Change {
    enum class Kind : std::uint8_t {
      stop,   ///< It stood still for `size`.
      jump,   ///< It gained `size` at once, or the clock that it is placed on stood still.
      wraps,  ///< A silence hid whole wraps of its counter, which took `size`.
      rate,   ///< It ran at `speed` times its stated rate.
      reset,  ///< Its counter began again.
    };

    Kind kind = Kind::stop;
    std::int64_t begin = 0;  ///< On the timeline.
    std::int64_t end = 0;
    std::int64_t size = 0;
    double speed = 1;
    /// "stood still for 3.2 s at 41.7 s". Its times count from the timeline's first event.
    std::string text;
  };

  /// One clock of one source, or one epoch of a counter that was reset.
  struct Clock {
    std::string source;
    std::string name;
    std::string label;  ///< "SOURCE/NAME", with "#2" and so on after each reset.
    bool has_events = false;
    Evidence evidence = Evidence::none;  ///< Of the first hop of `path`.
    std::vector<std::string> path;       ///< The labels from this clock to the reference.
    std::int64_t offset = 0;  ///< The timeline minus the clock's own time, at its first event.
    double drift_ppm = 0;     ///< Above zero, it runs faster than the timeline.
    std::optional<std::int64_t> bound;        ///< The median over its span; none if unknown.
    std::optional<std::int64_t> worst_bound;  ///< The widest over its span.
    std::uint64_t pairs = 0;                  ///< Snapshots or pairs kept on the first hop.
    std::uint64_t rejected_pairs = 0;
    std::string assumption;  ///< What the bound rests on, or why there is none.
    std::vector<std::string> notes;
    /// In Hz, for a counter that states no rate. It has no drift, and its links count at this rate.
    std::optional<double> measured_frequency;
    std::vector<Change> changes;  ///< In order of time.
  };

  /// The fitted relation of a link at one instant.
  struct Sample {
    std::int64_t time = 0;    ///< On the clock `from`.
    std::int64_t offset = 0;  ///< The clock `to` minus the clock `from`.
    double drift_ppm = 0;
    std::optional<std::int64_t> below;  ///< How far below `offset` the truth may lie.
    std::optional<std::int64_t> above;
  };

  /// One snapshot or pair of events, as seen from the clock `from`.
  struct Observation {
    enum class Kind : std::uint8_t { sent, received, simultaneous };

    Kind kind = Kind::simultaneous;
    std::int64_t time = 0;      ///< On the clock `from`.
    std::int64_t residual = 0;  ///< The offset that it shows, minus the fitted one.
  };

  /// The latencies of one direction of a link, on the fitted clocks.
  struct Latencies {
    std::uint64_t messages = 0;
    std::vector<std::int64_t> percentiles;  ///< From the 0th to the 100th; empty with no message.
  };

  /// The evidence between two clocks. Its lists are thinned to a few hundred entries.
  struct Link {
    std::string from;
    std::string to;
    Evidence evidence = Evidence::none;
    bool on_path = false;  ///< If not, it closes a cycle, and only tightens and checks.
    std::uint64_t pairs = 0;
    std::uint64_t rejected_pairs = 0;
    std::string assumption;
    std::vector<std::string> notes;
    std::vector<Sample> samples;
    std::vector<Observation> kept;
    std::vector<Observation> rejected;
    Latencies sent;
    Latencies received;
  };

  struct Rule {
    std::string text;        ///< As `--match` takes it.
    bool automatic = false;  ///< Found by `--match auto`.
    std::uint64_t pairs = 0;
    std::uint64_t rejected_pairs = 0;
    std::uint64_t unpaired_events = 0;
  };

  std::string reference;  ///< The label of the timeline's clock; empty if no source has a clock.
  bool absolute = false;  ///< The timeline's zero is the Unix epoch.
  std::vector<Clock> clocks;
  std::vector<Link> links;
  std::vector<Rule> rules;
};

/// In snake_case, as spelt above.
[[nodiscard]] std::string_view to_string(ClockReport::Change::Kind kind);

/// In plain words, safe for a terminal.
[[nodiscard]] std::string to_text(const ClockReport& report);
[[nodiscard]] std::string to_json(const ClockReport& report);
/// One page that needs no other file, no script and no network.
[[nodiscard]] std::string to_html(const ClockReport& report);

}  // namespace tracebraid
