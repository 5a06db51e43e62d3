#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "base/input_file.hpp"
#include "formats/perfetto/read/packets/ftrace_layouts.hpp"
#include "formats/perfetto/read/packets/packet_cursor.hpp"
#include "formats/perfetto/read/state/sequence_state.hpp"
#include "model/source.hpp"

// What the scan found. It does not change afterwards, so any thread may read it.
// A packet's position is its number among all packets of the source.

namespace tracebraid::perfetto::reader {

inline constexpr std::uint32_t no_stream = ~std::uint32_t{0};
inline constexpr std::uint64_t no_position = ~std::uint64_t{0};

/// A time as the trace states it: on its own clock, but absolute and in nanoseconds.
struct Stamp {
  std::uint64_t reading = 0;
  ClockIndex clock = no_clock;
  bool doubtful = false;  ///< It is a sum of steps, some of which may be lost.
};

struct Track {
  Name name = nullptr;
  std::uint64_t parent = 0;
  std::optional<std::int32_t> pid;
  std::optional<std::int64_t> tid;
  std::int64_t multiplier = 1;
  std::uint64_t incremental_from = no_position;  ///< From here on, its values are steps.
};

/// What one machine wrote into one trace. It is the `Trace` of the same index.
struct Recording {
  std::uint32_t file = 0;
  std::uint32_t part = 0;  ///< Which of the traces that were joined to make the file.
  std::uint32_t machine_id = 0;
  std::string machine_name;
  /// The first recording of its machine: itself, unless several traces are of one machine.
  std::uint32_t first_of_machine = 0;
  bool has_own_time = false;             ///< A manifest says that its clock is not its machine's.
  std::uint32_t any_stream = no_stream;  ///< By which a statement tells whose it is.
  decltype(Trace::environment) environment;
  std::array<ClockIndex, clock_id::first_private> builtin_clocks{};

  /// The clock of timestamps that name none, and the position from which it is.
  std::vector<std::pair<std::uint64_t, std::uint32_t>> default_clocks;
  std::uint64_t first_timestamp = no_position;
  std::uint64_t first_snapshot = no_position;

  std::unordered_map<std::uint64_t, Track> tracks;
  /// 0 for a thread id that more than one process has had.
  std::unordered_map<std::uint32_t, std::uint32_t> pid_by_tid;
  std::map<std::uint32_t, std::uint32_t> stream_by_cpu;
  std::map<std::uint32_t, FtraceLayout> ftrace_layouts;  ///< Those that the trace itself describes.

  [[nodiscard]] std::uint32_t default_clock_id(std::uint64_t position) const;
  [[nodiscard]] const Track* track(std::uint64_t uuid) const;
};

/// "part2" for the second trace in a file.
[[nodiscard]] std::string part_name(const Recording& recording);

struct Sequence {
  std::uint32_t index = 0;
  std::uint32_t recording = 0;
  std::uint32_t id = 0;
  std::uint32_t stream = no_stream;  ///< It has one only if it has events.
  std::vector<Generation> generations;
};

struct ClockKey {
  std::uint32_t recording = 0;
  std::uint32_t id = 0;
  std::uint32_t sequence_id = 0;  ///< 0 unless the clock is private to a sequence.

  auto operator<=>(const ClockKey&) const = default;
};

struct ClockUnit {
  std::uint64_t nanoseconds = 1;
  bool incremental = false;

  bool operator==(const ClockUnit&) const = default;
};

struct ClockFacts {
  ClockKey key;
  ClockUnit unit;
  bool unit_is_stated = false;
  bool used = false;
};

/// Readings that are taken for one instant, from `position` on.
struct ClockLink {
  enum class Origin : std::uint8_t { snapshot, manifest, remote_sync };

  std::uint64_t position = 0;
  std::vector<ClockReading> readings;
  Origin origin = Origin::snapshot;
};

/// A slice that was open when its sequence lost packets, among which its end may have been. It ends
/// at the next event of that sequence.
struct CutSlice {
  std::uint64_t position = 0;  ///< Of that event.
  std::uint64_t lane = 0;
  std::uint64_t track = 0;
  std::optional<std::int64_t> pid;  ///< Of a legacy thread, which has no track.
  std::optional<std::int64_t> tid;
  Name name = nullptr;
};

/// A run of packets, with all that it takes to read them without those before.
struct ChunkIndex {
  std::uint32_t file = 0;
  std::uint32_t part = 0;
  PacketOffset start;
  std::uint64_t file_bytes = 0;
  std::uint64_t first_packet = 0;
  std::uint64_t packets = 0;
  std::uint32_t damages = 0;  ///< How many losses come before it.
  bool has_statements = false;

  std::vector<std::pair<const Sequence*, SequenceState>> sequences;
  std::vector<std::pair<std::uint32_t, RunningTask>> tasks;  ///< By the stream of their CPU.
  /// For each end of a slice that did not begin in this chunk, in order: its name, or null.
  std::vector<Name> ended_slices;
  std::vector<CutSlice> cut_slices;  ///< By position, and then the innermost first.

  std::vector<ReadingSpan> spans;        ///< Of its events.
  std::vector<ReadingSpan> other_spans;  ///< Of the packets that are only passed on.
  Stamp anchor;                          ///< Where a gap goes that has no event near it.
  std::optional<Loss> loss;              ///< After its last packet.
  std::uint32_t loss_stream = no_stream;
};

struct PayloadTotals {
  std::uint64_t packets = 0;
  std::uint64_t bytes = 0;
};

/// What a trace may state only after the packets that depend on it. It is then scanned again.
struct Hindsight {
  std::map<ClockKey, ClockUnit> units;
  std::map<std::uint32_t, std::uint32_t> first_default_clocks;  ///< By recording.
  std::vector<std::uint64_t> seams;  ///< The positions at which joined traces begin.

  [[nodiscard]] bool knows_clocks() const {
    return !units.empty() || !first_default_clocks.empty();
  }
};

struct TraceIndex {
  Hindsight hindsight;
  std::vector<InputFile> files;
  std::deque<Recording> recordings;
  std::map<std::array<std::uint32_t, 3>, std::uint32_t> recording_by_machine;
  std::deque<Sequence> sequences;
  std::vector<Stream> streams;
  std::deque<ChunkIndex> chunks;

  std::vector<ClockFacts> clocks;  ///< By ClockIndex.
  std::map<ClockKey, ClockIndex> clock_by_key;
  std::vector<ClockLink> links;  ///< By position.
  std::vector<Exchange> exchanges;
  ClockIndex trace_clock = no_clock;

  NameMap event_names;  ///< Those that events spell out, up to a limit.
  mutable NamePool names;
  std::map<std::uint32_t, PayloadTotals> payloads;
  std::uint64_t doubtful_events = 0;
  bool overflows_midway = false;  ///< A CPU's buffer lost events after its first bundle.

  /// The index of the recording, which is added if it is new.
  std::uint32_t add_recording(std::uint32_t file, std::uint32_t part, std::uint32_t machine_id);
  std::uint32_t add_stream(std::uint32_t recording, std::string name);
  ClockIndex add_clock(ClockKey key);
  /// `no_clock` if nothing uses it.
  [[nodiscard]] ClockIndex find_clock(ClockKey key) const;
};

}  // namespace tracebraid::perfetto::reader
