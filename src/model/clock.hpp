#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/bytes.hpp"
#include "model/batch.hpp"
#include "model/time.hpp"

namespace tracebraid {

/// What a trace says of one of its clocks. Each epoch of a counter that was reset is a Clock of its
/// own, because a reading alone cannot tell them apart.
struct Clock {
  enum class Unit : std::uint8_t {
    time,          ///< Ticks at `frequency`.
    unknown_rate,  ///< Ticks at a steady rate that is not stated; `frequency` is a guess.
    work,          ///< Cycles or instructions: an order, but no time.
  };

  /// How it relates to the other clocks of its machine.
  enum class Kind : std::uint8_t {
    counter,        ///< It runs on an oscillator of its own, as far as is known.
    kernel_raw,     ///< The kernel's, not slewed: MONOTONIC_RAW, or the scheduler's clock.
    kernel,         ///< MONOTONIC, BOOTTIME, REALTIME or TAI, which differ by steps alone.
    kernel_coarse,  ///< One of those, but moved only by the scheduler's tick.
  };

  /// What users call it: "monotonic", "BOOTTIME". Traces and epochs of one source may share a name.
  std::string name;
  Unit unit = Unit::time;
  std::uint64_t frequency = 1'000'000'000;  ///< In Hz.
  /// In ticks: how long after its reading an event may have happened, where that is more than one
  /// tick. A log that is read as nanoseconds but shows milliseconds has 1,000,000.
  std::uint64_t precision = 0;

  /// A reading is shown as (reading + offset_ticks) / frequency + offset_seconds.
  std::int64_t offset_seconds = 0;
  Int128 offset_ticks = 0;
  /// So shown, it counts from the Unix epoch: a wall clock.
  bool absolute = false;

  /// Clocks with the same non-empty identity, such as a CTF UUID, are one clock in any source.
  std::string identity;
  /// The name of the machine that keeps it, if the trace tells.
  std::string machine;
  /// The number by which snapshots of other sources may name it: a global Perfetto clock id.
  std::optional<std::uint32_t> global_id;
  /// The epoch of the same counter that ended before this one began.
  ClockIndex previous_epoch = no_clock;

  Kind kind = Kind::counter;
  /// In ticks: the period of a counter whose wraps the reader can only count by seeing it fall, so
  /// that a longer silence hides whole wraps. 0 if the trace counts them itself, or has none.
  std::uint64_t wrap_period = 0;
};

struct ClockReading {
  ClockIndex clock = no_clock;
  Reading reading{};
};

/// Several clocks of one source, read at one instant.
struct Snapshot {
  std::vector<ClockReading> readings;
};

/// A message between two clocks of one source, as in a time protocol: `sent` was before `received`.
struct Exchange {
  ClockReading sent;
  ClockReading received;
};

/// The order of a source's events, which tells those of one reading apart: the place of an event's
/// chunk in `Source::chunks`, and then its place among the recorded events of its clock in that
/// chunk.
enum class Serial : std::uint64_t {};

[[nodiscard]] constexpr Serial serial_of(std::uint64_t chunk, std::uint64_t row) {
  return Serial{(chunk << 32U) + row};
}

[[nodiscard]] constexpr Serial advanced(Serial serial, std::uint64_t rows) {
  return Serial{static_cast<std::uint64_t>(serial) + rows};
}

/// Takes one clock's readings onto the timeline. Safe to use from many threads.
class ClockMap {
public:
  ClockMap() = default;
  ClockMap(const ClockMap&) = delete;
  ClockMap& operator=(const ClockMap&) = delete;
  virtual ~ClockMap() = default;

  /// Sets `time` and `error` of rows on this clock, which mostly come in order. An `error` that the
  /// decoder left in ticks is converted and added; `no_bound` stays.
  virtual void place(std::span<Row> rows) const = 0;

  /// As `place`, for consecutive rows of a chunk. Where the clock's tick is long, the messages
  /// around an event then place it inside its tick. Such a map needs the serial of the `next`
  /// recorded event, and moves it on.
  virtual void place_events(std::span<Row> rows, Serial& /*next*/) const { place(rows); }

  /// Covers the times of all readings from `first` to `last`.
  [[nodiscard]] virtual TimeSpan cover(Reading first, Reading last) const {
    return {place_one(first).time, place_one(last).time};
  }

  [[nodiscard]] Placement place_one(Reading reading) const {
    Row row{.reading = reading};
    place({&row, 1});
    return {row.time, row.error};
  }
};

}  // namespace tracebraid
