#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "tracebraid/arrow.hpp"
#include "tracebraid/tables.hpp"

// Times and durations are in nanoseconds. An error that is not set has no known bound.

namespace tracebraid {

// Not part of the API.
namespace analysis {
struct Explained;
}

/// What an episode waited for.
enum class StepState : std::uint8_t {
  running,      ///< Code.
  preempted,    ///< A CPU, which the thread `by` had. With no `by` it was idle.
  interrupted,  ///< The interrupt handler `by`.
  message,      ///< A message in flight from the source `by`.
  sleeping,     ///< A timer or a device, whose handler is `by`.
  unknown,      ///< What the trace lost or never held.
};

[[nodiscard]] std::string_view to_string(StepState state);

/// What was waited for, and where. A text is empty where there is nothing to name.
struct Holdup {
  StepState state = StepState::unknown;
  std::string source;
  std::string thread;
  std::string by;

  auto operator<=>(const Holdup&) const = default;
};

struct Step : Holdup {
  std::optional<std::int64_t> tid;
  std::string slice;   ///< The innermost slice or function of the thread.
  std::string waiter;  ///< The thread that waited meanwhile, as for a lock that this one held.
  std::int64_t time = 0;
  std::int64_t duration = 0;
  std::optional<std::int64_t> error;          ///< The wider of the bounds of its two ends.
  std::optional<std::int64_t> latency_error;  ///< Of a message: the bound of its duration.
};

struct Episode {
  std::vector<std::pair<std::string, std::string>> key;  ///< Names, with their values as JSON.
  std::int64_t time = 0;
  std::int64_t duration = 0;
  std::optional<std::int64_t> duration_error;
  std::vector<Step> path;  ///< With no hole, from `time` to the end.
};

/// How much of some time lies in the slices or functions of one name.
struct SliceShare {
  std::string name;
  int percent = 0;
};

/// What all episodes add up to. It refers to them by their numbers.
struct Findings {
  /// The slow episodes that lost most of their time in the same way.
  struct Cause : Holdup {
    std::vector<std::size_t> episodes;  ///< The slowest first.
    std::int64_t lost = 0;  ///< How much longer than the typical episode they spent so: the median.
    std::vector<SliceShare> slices;  ///< Those that hold the most of that time, largest first.
    std::string waiter;              ///< As in Step.
    std::string doubt;               ///< How clock error could change this, if it could.
  };

  std::int64_t shortest = 0;
  std::int64_t median = 0;
  std::int64_t percentile_90 = 0;
  std::int64_t percentile_99 = 0;
  std::int64_t longest = 0;
  std::int64_t slow_above = 0;
  std::size_t typical = 0;  ///< Of those near the median, the one with the most usual path.
  std::size_t worst = 0;
  std::vector<Cause> causes;       ///< That which cost the most in all comes first.
  std::uint64_t unfinished = 0;    ///< Episodes that began and have no end in the trace.
  std::vector<std::string> notes;  ///< What else limits the answer, as sentences.
};

/// Where the time of each episode went. Long paths lie in a scratch file, which lasts as long as
/// any copy of this does. It may be used from several threads.
class Explanation {
public:
  explicit Explanation(std::shared_ptr<const analysis::Explained> explained)
      : explained_(std::move(explained)) {}

  /// Episodes are numbered from 0, in the order in which they begin. There is at least one.
  [[nodiscard]] std::size_t size() const;
  /// Throws std::out_of_range.
  [[nodiscard]] Episode episode(std::size_t number) const;
  [[nodiscard]] const Findings& findings() const;
  /// The table `paths`.
  [[nodiscard]] ArrowArrayStream paths(const TableOptions& part = {}) const;

  /// What `tracebraid explain` prints. `view_command`, with a window added, shows an episode.
  [[nodiscard]] std::string to_text(std::string_view view_command = {}) const;
  /// One page that needs no network.
  [[nodiscard]] std::string to_html(std::string_view view_command = {}) const;
  void write_json(std::ostream& out) const;

private:
  std::shared_ptr<const analysis::Explained> explained_;
};

}  // namespace tracebraid
