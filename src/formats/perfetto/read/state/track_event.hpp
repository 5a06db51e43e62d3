#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.hpp"
#include "formats/perfetto/read/state/processor_clocks.hpp"

namespace tracebraid::perfetto::reader {

enum class EventType : std::uint8_t { instant, begin, end, counter };

struct CounterValue {
  std::uint64_t track;
  std::uint64_t bits;  ///< A double or a signed integer. Steps are summed; no unit is applied.
  bool is_real;
  bool is_extra;  ///< It rides on an event of another track.
};

/// The parts of a TrackEvent that depend on other packets, or that others depend on.
struct TrackEvent {
  enum class Status : std::uint8_t { good, lacks_state, malformed };

  /// What the event itself says, and what is made of it.
  struct Head {
    Status status = Status::good;
    EventType type = EventType::instant;
    char phase = 0;  ///< Of a legacy event.
    bool has_legacy_time = false;
    bool has_track = false;
    std::uint32_t categories = 0;

    Stamp stamp;
    std::uint64_t track = 0;
    /// Equal for events whose begins and ends pair up: their track, thread or legacy id.
    std::uint64_t lane = 0;
    Name name = nullptr;  ///< Never null in a good event.

    std::string_view spelled_name;
    std::uint64_t name_iid = 0;
    std::string_view category;  ///< Like the id, only where there is just one.
    std::uint64_t category_iid = 0;
    std::string_view legacy;
    std::string_view details;  ///< From the first field that is not read here, to the last.

    /// Member by member: assigning a whole Head takes a string instruction, which is slow to start.
    void reset(const Stamp& of_packet) {
      status = Status::good;
      type = EventType::instant;
      phase = 0;
      has_legacy_time = has_track = false;
      categories = 0;
      stamp.reading = of_packet.reading;
      stamp.clock = of_packet.clock;
      stamp.doubtful = of_packet.doubtful;
      track = lane = name_iid = category_iid = 0;
      name = nullptr;
      spelled_name = {};
      category = {};
      legacy = {};
      details = {};
    }

    [[nodiscard]] NoRoute no_route() const {
      return has_legacy_time ? NoRoute::keep_as_it_is : NoRoute::retry_at_end;
    }
  };

  Head head;
  Buffer<CounterValue> counters;

  // From a legacy event, or from the thread of its sequence.
  std::optional<std::int64_t> pid;
  std::optional<std::int64_t> tid;
  std::optional<std::uint64_t> async_id;
  bool id_is_local = false;               ///< `async_id` holds within its process.
  std::optional<std::uint64_t> duration;  ///< In nanoseconds, of a slice that is one event.
};

/// What stands for the names of events past the limit on distinct names.
[[nodiscard]] Name overflow_name();

}  // namespace tracebraid::perfetto::reader
