#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tracebraid/clocks.hpp"
#include "tracebraid/coverage.hpp"
#include "tracebraid/error.hpp"
#include "tracebraid/event.hpp"
#include "tracebraid/explanation.hpp"
#include "tracebraid/options.hpp"
#include "tracebraid/profile.hpp"
#include "tracebraid/rows.hpp"
#include "tracebraid/summary.hpp"
#include "tracebraid/tables.hpp"
#include "tracebraid/view.hpp"

namespace tracebraid {

// Not part of the API.
class Pipeline;
namespace tables {
class Tables;
}

/// Nanoseconds on the timeline. The truth lies within `time` ± `error`, where that is known.
struct PlacedTime {
  std::int64_t time = 0;
  std::optional<std::int64_t> error;
};

/// Traces on one clock. Each method that reads events decodes the inputs anew, in bounded memory.
/// Copies share their state, and may be used from several threads. Failures throw Error.
class Timeline {
public:
  /// Finds and scans the inputs, and places their clocks.
  explicit Timeline(Options options);
  /// Takes the clocks from `solved_clocks()` of the same inputs, in this version, and does not
  /// solve them again. It has the same times, but no messages and no clock report.
  Timeline(Options options, std::string_view solved_clocks);

  /// A new pass over the selected events. It keeps the timeline alive.
  [[nodiscard]] Events events() const;
  /// Writes the selected events in time order, one to a line.
  void print(std::ostream& out, const PrintOptions& options = {}) const;
  /// Writes a file or a folder, whole or not at all, and never over an input.
  void merge(const std::string& path, const MergeOptions& options = {}) const;

  /// Writes `content` as a file, with the same care.
  void save(const std::string& path, std::string_view content) const;
  /// Merges, and begins to serve the result to Perfetto's viewer. A result that is too large for
  /// the viewer is served too, with a warning in `problems()`.
  [[nodiscard]] View view(const ViewOptions& options = {}) const;

  /// Takes a pass over the events, and throws Error if they hold nothing of that weight.
  [[nodiscard]] Profile profile(const ProfileOptions& options = {}) const;
  /// Takes a pass over the instruction traces, and throws Error if there is none.
  [[nodiscard]] Coverage coverage() const;

  /// Takes a pass, and follows each episode along what it waited for. With no `episodes` it takes
  /// those of the options. Throws UsageError if it finds none.
  [[nodiscard]] Explanation explain(const EpisodeOptions& episodes = {}) const;

  /// Runs DuckDB's SQL over the tables below. It needs the DuckDB library, as Parquet output does.
  void query(std::string_view sql, std::ostream& out,
             QueryFormat format = QueryFormat::table) const;
  /// The rows of the last statement. Release each stream: it keeps the timeline alive.
  [[nodiscard]] ArrowArrayStream query(std::string_view sql) const;
  /// "events", "messages", "clocks", or a table of the model: "threads", "slices", "sched",
  /// "thread_states", "counters", "flows", "samples" or "paths".
  [[nodiscard]] ArrowArrayStream table(std::string_view name, const TableOptions& part = {}) const;
  /// The same table, a row at a time. It keeps the timeline alive.
  [[nodiscard]] Rows rows(std::string_view name, const TableOptions& part = {}) const;
  /// The events of a name, or of a glob, with a typed column for each field.
  [[nodiscard]] ArrowArrayStream event_table(std::string_view name,
                                             const TableOptions& part = {}) const;

  /// Takes a pass over the events.
  [[nodiscard]] Summary summary() const;
  /// Valid while this Timeline or a copy of it lives.
  [[nodiscard]] const ClockReport& clock_report() const;
  /// Writes `to_html(clock_report())` with the same care as `merge`.
  void write_clock_report(const std::string& path) const;
  /// Where a clock's raw reading lies. `clock` is its label in the report, or a source's name.
  [[nodiscard]] PlacedTime time_of(std::string_view clock, std::uint64_t reading) const;
  /// The first reading of that clock that is not before `time`. None if it has no such reading.
  [[nodiscard]] std::optional<std::uint64_t> reading_at(std::string_view clock,
                                                        std::int64_t time) const;
  /// How the clocks were placed, as bytes for another process.
  [[nodiscard]] std::string solved_clocks() const;

  /// Decodes every field of every event. What was wrong is in `problems()` afterwards.
  [[nodiscard]] Totals check() const;

  /// What the scan, the clocks and all finished passes have found.
  [[nodiscard]] std::vector<Problem> problems() const;

private:
  std::shared_ptr<const Pipeline> pipeline_;
  std::shared_ptr<const tables::Tables> tables_;
};

/// Lists the inputs' containers (metadata, packets) with file offsets. Returns what was wrong.
std::vector<Problem> dump(Options options, std::ostream& out);

/// As `Timeline::query`, with no timeline: the tables are files, such as 'events.parquet'.
void query_files(std::string_view sql, std::ostream& out, QueryFormat format = QueryFormat::table);

/// "MAJOR.MINOR.PATCH".
[[nodiscard]] std::string_view version();

/// Removes all scratch data and unfinished output, for a program that is about to die of a signal.
/// Call it from a thread and not from a signal handler. No Timeline is usable afterwards.
void remove_temporary_files();

}  // namespace tracebraid
