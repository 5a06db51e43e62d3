#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

// The columns before an event's name. Options of the tracer add and remove some:
//
//   bash-3979  [001] d..2  395.705687: sched_switch: ...            trace, trace_pipe, trace-cmd
//   bash-3979  ( 3979) [001] d..2  395.705687: sched_switch: ...    record-tgid, systrace
//   bash-3979    1d..2  687us+: sched_switch: ...                   latency-format
//   395.705687 |   1)  bash-3979  |  0.541 us  |  kfree();          function_graph

namespace tracebraid::ftrace {

/// Linux can be built for no more.
inline constexpr std::uint32_t most_cpus = 8192;

struct LineTime {
  std::uint64_t reading = 0;
  std::uint32_t step = 0;  ///< Nanoseconds in its last digit. 0: it is a count, and no time.
};

struct Task {
  std::string_view name;
  std::uint32_t tid = 0;
};

struct LineHead {
  enum class Kind : std::uint8_t {
    event,
    graph,         ///< A line of the kernel's function_graph tracer.
    graph_switch,  ///< It tells that the CPU goes from `task` to `next_task`.
  };

  Kind kind = Kind::event;
  std::string_view instance;  ///< By which trace-cmd tells the buffers apart.
  std::optional<Task> task;
  std::optional<Task> next_task;
  std::optional<std::uint32_t> pid;
  std::uint32_t cpu = 0;
  std::optional<LineTime> time;
  std::string_view rest;  ///< Of a graph's line, from its duration on.

  /// False if the line has none.
  bool read(std::string_view line);
};

[[nodiscard]] inline bool has_head(std::string_view line) { return LineHead().read(line); }

/// "CPU:2 [LOST 31 EVENTS]" and the like.
struct LostEvents {
  std::uint32_t cpu = 0;
  std::uint64_t count = 0;  ///< 0 if it is not known.
  std::string_view instance;
};

[[nodiscard]] std::optional<LostEvents> read_lost_events(std::string_view line);

/// A comment, an empty line, or what trace-cmd and atrace say of themselves.
[[nodiscard]] bool is_remark(std::string_view line);

}  // namespace tracebraid::ftrace
