#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/input_file.hpp"

namespace tracebraid::coresight {

enum class Framing : std::uint8_t {
  raw,      ///< The bytes of one unit.
  frames,   ///< Aligned frames of 16 bytes, as in an ETB, ETF or ETR.
  tpiu,     ///< Frames with synchronisation words, as on a trace port.
  dstream,  ///< The same, with 8 bytes of the probe's own at the end of every 512.
};

/// Captured bytes, from one file or from several that follow each other.
struct TraceBuffer {
  std::vector<InputFile> files;  ///< At least one.
  Framing framing = Framing::raw;

  [[nodiscard]] const std::string& name() const { return files.front().name(); }
  [[nodiscard]] std::uint64_t size() const;
  /// Fills `into`, or as much of it as there is. Returns the number of bytes read.
  [[nodiscard]] std::size_t read(std::uint64_t offset, std::span<std::uint8_t> into) const;
};

}  // namespace tracebraid::coresight
