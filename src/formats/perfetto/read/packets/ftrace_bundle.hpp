#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "model/time.hpp"

namespace tracebraid::perfetto::reader {

/// The arrays of a CompactSched, by their field.
enum class CompactColumn : std::uint8_t {
  switch_time = 1,
  previous_state = 2,
  next_tid = 3,
  next_priority = 4,
  next_name = 6,
  waking_time = 7,
  woken_tid = 8,
  target_cpu = 9,
  woken_priority = 10,
  woken_name = 11,
  waking_flags = 12,
};

/// An FtraceEvent, taken apart.
struct FtraceEvent {
  std::uint32_t tid = 0;
  std::uint32_t kind = 0;  ///< The payload's field.
  std::string_view payload;
  bool malformed = false;

  explicit FtraceEvent(std::string_view bytes);
};

/// One CPU's events from one read of its kernel buffer.
class FtraceBundle {
public:
  struct Entry {
    std::uint64_t time;
    const char* start;
    std::size_t size;

    [[nodiscard]] std::string_view bytes() const { return {start, size}; }
  };

  /// Keeps all that comes before anything malformed, and events that have a time.
  void parse(std::string_view bundle);

  [[nodiscard]] std::span<const Entry> events() const { return {events_.begin(), events_.end()}; }
  [[nodiscard]] std::size_t switches() const { return switches_; }
  [[nodiscard]] std::size_t wakings() const { return wakings_; }
  /// Times are absolute. `waking_flags` may be empty; the others cover all switches or wakings.
  [[nodiscard]] std::span<const std::uint64_t> column(CompactColumn column) const {
    const Buffer<std::uint64_t>& values = columns_[static_cast<std::size_t>(column)];
    return {values.begin(), values.end()};
  }
  [[nodiscard]] std::span<const std::string_view> task_names() const { return task_names_; }
  [[nodiscard]] std::string_view task_name(std::uint64_t index) const {
    return index < task_names_.size() ? task_names_[index] : std::string_view();
  }

  /// Calls `visit(item, time)` for each event, then each switch, then each waking.
  template <typename Visit>
  void for_each_time(Visit&& visit) const {
    std::uint32_t item = 0;
    for (const Entry& event : events_) {
      visit(item++, event.time);
    }
    for (const CompactColumn times : {CompactColumn::switch_time, CompactColumn::waking_time}) {
      for (const std::uint64_t time : column(times)) {
        visit(item++, time);
      }
    }
  }

  std::uint32_t cpu = 0;
  std::uint32_t clock_id = 0;
  bool lost_events = false;
  bool has_descriptors = false;
  bool malformed = false;
  /// One instant on the bundle's clock and on BOOTTIME; 0 where it is not given.
  std::uint64_t ftrace_time = 0;
  std::uint64_t boot_time = 0;

  ClockIndex clock = no_clock;  ///< Set by the walker, like `stream`.
  std::uint32_t stream = 0;

private:
  void add_event(std::string_view event);
  void parse_compact(std::string_view compact);
  std::size_t align(CompactColumn times, CompactColumn last);

  Buffer<Entry> events_;
  std::array<Buffer<std::uint64_t>, 13> columns_;
  std::vector<std::string_view> task_names_;
  std::size_t switches_ = 0;
  std::size_t wakings_ = 0;
};

inline constexpr std::uint32_t compact_task_names = 5;

}  // namespace tracebraid::perfetto::reader
