#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/input_file.hpp"
#include "hardware/code/context.hpp"

namespace tracebraid::coresight {

enum class Framing : std::uint8_t {
  raw,      ///< The bytes of one unit.
  frames,   ///< Aligned frames of 16 bytes, as in an ETB, ETF or ETR.
  tpiu,     ///< Frames with synchronisation words, as on a trace port.
  dstream,  ///< The same, with 8 bytes of the probe's own at the end of every 512.
};

/// How many bytes each trace ID has.
using BytesById = std::array<std::uint64_t, 128>;

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t size = ~std::uint64_t{0};
};

/// What an operating system drained from a sink at once. It decodes without what came before.
struct Fragment {
  ByteRange range;
  std::int32_t cpu = unknown_id;       ///< That drained it, unless it is all one thread's.
  std::int32_t thread = unknown_id;    ///< That ran as it was drained.
  std::optional<std::uint64_t> start;  ///< Of tracing that. Like `end`, on the host's clock.
  std::uint64_t end = 0;
  Processes::Instant instant = 0;  ///< Of the end.
  bool follows_loss = false;
};

/// The part of a fragment that one unit wrote, between `start` and `end`.
struct Share {
  ByteRange range;  ///< Of the whole fragment.
  std::uint64_t bytes = 0;
  std::optional<std::uint64_t> start;
  std::uint64_t end = 0;
  Processes::Instant instant = 0;
  std::int32_t thread = unknown_id;
  bool ends_in_loss = false;

  /// The start, or else a guess at it: a byte of trace takes about a nanosecond.
  [[nodiscard]] std::uint64_t first_time() const {
    return start.value_or(end - (bytes < end ? bytes : end));
  }
};

/// Captured bytes, from one file or from several that follow each other.
struct TraceBuffer {
  std::vector<InputFile> files;  ///< At least one.
  Framing framing = Framing::raw;
  /// In order of time. Without them, all of the bytes are trace.
  std::optional<std::vector<Fragment>> fragments;

  [[nodiscard]] const std::string& name() const { return files.front().name(); }
  [[nodiscard]] std::uint64_t size() const;
  /// Fills `into`, or as much of it as there is. Returns the number of bytes read.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;
};

}  // namespace tracebraid::coresight
