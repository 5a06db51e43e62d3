#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "model/batch.hpp"

// A trace holds more than its events: a process tree, polled memory figures, the names of threads.
// A reader passes these on as statements. They are rows like any other, but are only made under
// `Demand::statements`, so they reach the model and neither `print` nor any count.
//
// A statement that holds from the start has `no_clock`, in a chunk with a span on that.

namespace tracebraid::statement {

/// Where a statement stands. Its stream tells the machine.
struct Position {
  std::uint32_t stream = 0;
  ClockIndex clock = no_clock;
  Reading reading{};
  std::int64_t error = 0;
};

/// Whose a track is: a thread's, or else a process's, or else a CPU's, or else the machine's.
struct Owner {
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
  std::optional<std::uint32_t> cpu;
};

struct Process {
  std::int64_t pid = 0;
  std::int64_t parent_pid = 0;  ///< 0 if it is not known.
  std::string_view name;
};

struct Thread {
  std::int64_t pid = 0;  ///< 0 if it is not known.
  std::int64_t tid = 0;
  std::string_view name;
  std::uint64_t track_uuid = 0;  ///< Track events with this `track_uuid` lie on the thread itself.
};

/// The value holds until the next of this owner and name.
struct Counter {
  Owner owner;
  std::string_view name;
  double value = 0;
};

/// One edge of a slice. Slices of one track may overlap: `id` tells which one an end belongs to.
struct Slice {
  enum class Edge : std::uint8_t { begin, end, instant };

  Edge edge = Edge::instant;
  Owner owner;             ///< An end need not repeat it.
  std::string_view track;  ///< An end must repeat it.
  std::uint64_t id = 0;
  std::string_view name;
  std::string_view args;  ///< A JSON object, or empty.
  /// A flow joins each begin that has a `flow_out` to the next that has it as `flow_in`. 0: none.
  std::uint64_t flow_out = 0;
  std::uint64_t flow_in = 0;
};

struct Sample {
  Owner owner;
  std::string_view event;  ///< What was counted: "cpu-clock", "cycles".
  std::uint64_t weight = 1;
  std::span<const std::string_view> stack;  ///< Function names, outermost first.
};

void add(Batch& batch, const Position& position, const Process& process);
void add(Batch& batch, const Position& position, const Thread& thread);
void add(Batch& batch, const Position& position, const Counter& counter);
void add(Batch& batch, const Position& position, const Slice& slice);
void add(Batch& batch, const Position& position, const Sample& sample);

/// The names of their classes begin so. Their fields are named like the members above, with -1 for
/// a part of the owner that is absent. All but `args` are context.
inline constexpr std::string_view prefix = "tracebraid:statement ";

}  // namespace tracebraid::statement
