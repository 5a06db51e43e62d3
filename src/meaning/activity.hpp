#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "meaning/tracks.hpp"
#include "model/alignment.hpp"
#include "model/value_ref.hpp"

// The model's stream: what events mean, in terms that belong to no format. A writer takes marks and
// kernel actions as they happen. Tables and analyses take the records that these add up to, each
// of which comes out when it is complete.

namespace tracebraid::meaning {

/// Counts up as slices begin.
using SliceId = std::uint64_t;
inline constexpr SliceId no_slice = std::numeric_limits<SliceId>::max();

/// What other events told of a slice, as pairs of name and value.
using Notes = std::vector<std::pair<std::string, std::string>>;

/// Something on a track. The marks of a track nest once they are stably sorted by time.
struct Mark {
  enum class Kind : std::uint8_t { instant, begin, end, counter };

  Kind kind = Kind::instant;
  TrackId track = no_track;
  NameId name = 0;
  std::uint32_t source = 0;
  std::uint32_t first_arrow = 0;  ///< Instants: a range of `Activity::arrows`.
  std::uint32_t arrow_count = 0;
  Time time = no_time;
  std::int64_t error = 0;
  EventRef event{};                        ///< Whose fields to show. Its row may be null.
  const Notes* notes = nullptr;            ///< Begins and instants.
  const EventClass* begin_type = nullptr;  ///< Ends.
  double value = 0;                        ///< Counters.
};

enum class ThreadState : std::uint8_t {
  runnable,
  preempted,  ///< Runnable, and taken off its CPU in the middle of kernel code.
  sleeping,
  blocked,  ///< Asleep, and deaf to signals: mostly a wait for a device.
  idle,     ///< A kernel thread with no work.
  stopped,
  traced,
  parked,
  zombie,
  dead,
  unknown,  ///< The switch that took it off its CPU was lost.
  running,
};

/// As spelt above, but that a preempted thread is "runnable".
[[nodiscard]] std::string_view to_string(ThreadState state);

[[nodiscard]] constexpr bool is_ready(ThreadState state) {
  return state == ThreadState::runnable || state == ThreadState::preempted;
}

struct ThreadRef {
  ThreadId id = no_thread;  ///< None: the CPU is idle, and `tid` is 0.
  std::int32_t priority = 0;
  std::int64_t tid = 0;
  std::string_view name;
};

struct KernelAction {
  enum class Kind : std::uint8_t {
    switch_to,    ///< `actor` leaves the CPU to `subject`, in `state`.
    waking,       ///< `actor` makes `subject` runnable, on CPU `value`.
    woken,        ///< The same wake-up is complete.
    new_thread,   ///< `actor` starts `subject` in its own process.
    new_process,  ///< `actor` starts `subject` as a process.
    frequency,    ///< The CPU runs at `value` kHz.
    idle_state,   ///< The CPU enters idle state `value`; 2^32 - 1 leaves it.
  };

  Kind kind = Kind::switch_to;
  ThreadState state = ThreadState::runnable;
  std::uint32_t machine = 0;
  std::uint32_t cpu = 0;
  NameId interrupt = 0;  ///< Wake-ups: the handler that ran, and that `actor` only sat under.
  Time time = no_time;
  ThreadRef actor;
  ThreadRef subject;
  std::uint64_t value = 0;
};

/// From `time` on, a thread has this name and process. With no `tid` it tells of the process alone.
struct ThreadIdentity {
  Time time = no_time;
  std::uint32_t machine = 0;
  std::optional<std::int64_t> tid;
  std::int64_t pid = 0;
  std::int64_t parent_pid = 0;
  std::string_view name;
  std::string_view process_name;  ///< Empty if it has not changed.
};

/// What all records with a duration have.
struct Interval {
  std::uint32_t source = 0;
  Time begin = no_time;
  std::optional<Time> end;        ///< None if the trace stops first, or lost it.
  std::int64_t error = no_bound;  ///< The wider of the bounds of its two ends.
};

[[nodiscard]] constexpr std::int64_t wider(std::int64_t error, std::int64_t other) {
  return error == no_bound || other == no_bound ? no_bound : std::max(error, other);
}

/// It comes after all slices inside it.
struct Slice : Interval {
  SliceId id = no_slice;
  SliceId parent = no_slice;
  TrackId track = no_track;
  NameId name = 0;
  std::uint32_t depth = 0;  ///< How many slices of its track are around it.
  // Of a slice that has an end:
  std::int64_t self = 0;         ///< Its duration, less that of its children.
  std::int64_t active = 0;       ///< Its duration, less the time that its stack was switched out.
  std::int64_t self_active = 0;  ///< The same, less that of its children.
  // Under `Wants::slice_events`; their rows may be null.
  EventRef begin_event{};
  EventRef end_event{};
  const Notes* notes = nullptr;
};

/// A thread on a CPU.
struct Stay : Interval {
  ThreadId thread = no_thread;
  std::uint32_t cpu = 0;
  std::int32_t priority = 0;
  ThreadState end_state = ThreadState::unknown;  ///< Where it has an end.
};

/// A thread in one state. Those of one thread come in order, with no hole between them.
struct StateInterval : Interval {
  ThreadId thread = no_thread;
  ThreadState state = ThreadState::unknown;
  std::optional<std::uint32_t> cpu;  ///< While it runs.
  bool is_woken = false;             ///< It began with a wake-up, and not with a switch.
  ThreadId waker = no_thread;        ///< What ran on the waking CPU, unless that was idle.
  NameId interrupt = 0;              ///< The handler that woke it, if one did.
};

/// The code of a track is switched out, or in again.
struct StackSwitch {
  TrackId track = no_track;
  bool is_paused = false;
};

struct CounterValue {
  std::uint32_t source = 0;
  TrackId track = no_track;
  Placement at;
  double value = 0;
};

struct FlowEnd {
  Stamp stamp;
  ThreadId thread = no_thread;
  SliceId slice = no_slice;  ///< The event's own, or else the innermost around it.
  TrackId track = no_track;  ///< None if its source is not interpreted.
};

/// One event led to another.
struct Flow {
  NameId kind = 0;
  FlowEnd from;
  FlowEnd to;
};

struct Sample {
  std::uint32_t source = 0;
  Placement at;
  ThreadId thread = no_thread;
  std::optional<std::uint32_t> cpu;
  NameId event = 0;
  std::uint64_t weight = 1;
  std::uint32_t first_frame = 0;  ///< A range of `Activity::frames`, outermost first.
  std::uint32_t frame_count = 0;
};

/// Which parts of the stream to fill.
struct Wants {
  bool marks = false;  ///< With `arrows`, `kernel` and `identities`.
  bool slices = false;
  bool slice_events = false;
  bool schedule = false;  ///< `stays` and `states`.
  bool counters = false;
  bool flows = false;
  bool samples = false;
  bool kernel = false;  ///< Without the marks.
  bool stack_switches = false;
};

/// The meaning of a run of events. It can go to a worker, and is valid while its interpreter lives.
struct Activity {
  std::vector<Mark> marks;
  std::vector<std::uint64_t> arrows;  ///< An arrow joins the marks that have the same number.
  std::vector<KernelAction> kernel;
  std::vector<ThreadIdentity> identities;

  std::vector<Slice> slices;
  std::vector<StackSwitch> stack_switches;
  std::vector<Stay> stays;
  std::vector<StateInterval> states;
  std::vector<CounterValue> counters;
  std::vector<Flow> flows;
  std::vector<Sample> samples;
  std::vector<NameId> frames;

  std::vector<std::shared_ptr<const Batch>> batches;

  /// Keeps the room.
  void clear();
};

}  // namespace tracebraid::meaning
