#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace tracebraid {

/// A file, a folder to search, an archive, a rig file, or "-" for standard input.
struct Input {
  std::string path;
  std::string name;    ///< Empty: the last part of the path.
  std::string format;  ///< As `tracebraid info` names it. Empty: told by the content.

  /// Reads "[NAME=]PATH". A path that exists is taken whole, even with a "=" in it.
  [[nodiscard]] static Input parse(std::string_view text);
};

enum class ClockModel : std::uint8_t {
  fit,       ///< Follows drift, finds steps, and bounds the error.
  perfetto,  ///< The values of Perfetto's trace processor.
};

/// How finely an instruction trace becomes events.
enum class Detail : std::uint8_t {
  calls,         ///< Calls, returns, exceptions and changes of context.
  ranges,        ///< Also each run of instructions up to a branch, and each timestamp.
  instructions,  ///< Also each instruction.
};

/// Program code and symbols. What is left unset does not restrict where the image applies.
struct Image {
  std::string path;
  std::optional<std::uint32_t> vmid;
  std::optional<std::uint32_t> context_id;
  std::optional<std::uint64_t> address;  ///< Where its lowest segment, or a raw file, is loaded.
};

/// One end of a time window.
struct TimePoint {
  std::chrono::nanoseconds value{};
  bool from_start = false;  ///< Counts from the timeline's first event and not from its zero.
};

/// A meaning for the user's own events, as a rig file declares it. Names may be globs.
struct Declaration {
  enum class Kind : std::uint8_t {
    slice,
    counter,
    flow,
    thread,
    level,  ///< A slice for as long as the signal `event` is `field`: "high" (or empty) or "low".
  };

  Kind kind = Kind::slice;
  std::string source;     ///< Empty: every source.
  std::string event;      ///< Begins the slice or flow, or carries the counter or thread.
  std::string end_event;  ///< Ends the slice or flow.
  std::string field;      ///< The slice's label, the counter's value, the flow's key, the thread.
  std::string name;       ///< What to show it as. Empty: after the event.
};

/// A value of an option that has no member of its own in Options, such as one of a single format.
struct Setting {
  std::string option;  ///< As `Options::set` spells it.
  std::string source;  ///< Empty for an option that holds for all.
  std::string value;
};

/// What `explain` takes for an episode: either from one event to another, or a slice.
struct EpisodeOptions {
  std::string from;   ///< "EVENT(KEY, ...)", as on one side of a rule in `Options::matches`.
  std::string to;     ///< The same. It ends the latest episode that began with its keys.
  std::string slice;  ///< A glob of the names of slices.

  [[nodiscard]] bool empty() const { return from.empty() && to.empty() && slice.empty(); }
};

/// Everything that decides what a timeline holds. Maps are keyed by source name.
struct Options {
  std::vector<Input> inputs;
  /// No output may replace these, nor an input or an image. `add` lists the rig files here.
  std::vector<std::string> protected_files;

  std::string reference;  ///< "SOURCE[/CLOCK]". Empty: the clock of the first input.
  ClockModel clock_model = ClockModel::fit;
  std::vector<std::string> matches;  ///< Rules such as "send(id) -> receive(id) min 20us".
  std::vector<std::pair<std::string, std::string>> same_clocks;  ///< Each side "SOURCE[/CLOCK]".
  std::map<std::string, std::chrono::nanoseconds> offsets;
  std::map<std::string, std::uint64_t> frequencies;  ///< In Hz.
  std::map<std::string, unsigned> counter_bits;
  std::optional<double> max_wander;  ///< How fast a clock's rate may change, in ppm per second.
  std::optional<std::chrono::nanoseconds> max_error;  ///< A wider bound, or none, is an Error.

  std::string metadata;  ///< Describes CTF streams that come without a metadata file.
  std::vector<Image> images;
  std::vector<std::string> trace_units;  ///< For a bare CoreSight buffer: "PROTOCOL,KEY=VALUE,...".
  Detail detail = Detail::calls;
  std::vector<Declaration> declarations;

  std::optional<TimePoint> begin;    ///< Inclusive.
  std::optional<TimePoint> end;      ///< Inclusive.
  std::vector<std::string> events;   ///< Globs of the event names to keep. Empty: all.
  std::vector<std::string> sources;  ///< Names of the sources to keep. Empty: all.

  unsigned threads = 0;  ///< 0: one for each core.
  bool strict = false;   ///< Damaged input is an Error and is not salvaged.

  /// Told how much of a pass over the input is done, from 0 to 1, on any one thread at a time.
  std::function<void(double)> on_progress;

  std::vector<Setting> settings;                       ///< `set` checks them and adds them.
  std::map<std::string, std::uint64_t> counter_rates;  ///< In Hz: how fast a narrow counter ticks.
  std::vector<std::string> symbols;  ///< Folders in which to find programs and their debug files.
  EpisodeOptions episodes;  ///< Their critical paths are a track of a merged trace, and a table.
  /// Neither use nor make the index in the user's cache folder. Results are the same either way.
  bool no_cache = false;

  /// Adds an input. A rig file is read at once, so what is set afterwards overrides it.
  void add(Input input);

  /// Sets an option as the command line spells it: `set("offset", "mcu=+1.5ms")`.
  /// An option that can repeat is added to. Throws UsageError.
  void set(std::string_view option, std::string_view value);
};

/// One option of `Options::set`, for a front end to offer.
struct OptionHelp {
  std::string_view name;
  std::string_view value;  ///< The form of the value. Empty for a flag, which takes "true".
  std::string_view group;
  std::string_view help;
};

/// Every option that `Options::set` takes.
[[nodiscard]] std::span<const OptionHelp> option_help();

/// For `Timeline::merge`.
struct MergeOptions {
  std::string format;     ///< "perfetto", "parquet" or "ctf". Empty: by the ending of the path.
  bool compress = false;  ///< Perfetto: write deflate packets.
};

enum class PrintFormat : std::uint8_t { text, jsonl, csv, babeltrace };

/// For `Timeline::print`. All but `format` apply to the text and babeltrace formats alone.
struct PrintOptions {
  PrintFormat format = PrintFormat::text;
  bool colour = false;
  bool terminal = false;       ///< Also escape the bytes that babeltrace2 passes on raw.
  bool clock_seconds = false;  ///< Times as seconds and not as time of day.
  bool delta = true;           ///< Show the time since the previous event.
};

}  // namespace tracebraid
