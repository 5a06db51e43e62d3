#pragma once

#include <cstdint>

#include "base/buffer.hpp"
#include "base/bytes.hpp"
#include "hardware/capture/frames.hpp"
#include "hardware/capture/trace_buffer.hpp"

namespace tracebraid::coresight {

/// Where the new bytes of a piece begin.
struct PieceStart {
  std::uint64_t position = 0;  ///< Among all bytes of the unit.
  FrameReader::Place in_buffer;
  std::uint8_t trace_id = null_id;  ///< That owns the next frame's first bytes.
};

/// A stretch of one trace unit's bytes, out of their frames.
struct Piece {
  /// Where the bytes from `position` on were in the file.
  struct Origin {
    std::uint64_t position;
    std::uint64_t file_offset;
    std::uint16_t frame_bytes;  ///< A bit for each byte of the frame that is ours; 0: unframed.
  };

  enum class End : std::uint8_t {
    more,    ///< The next piece goes on from here.
    broken,  ///< What follows does not go on from here.
    paused,  ///< The same, but only because tracing was off in between.
    last,
    cut,  ///< The last, and the buffer ends inside a frame or in a loss.
  };

  Buffer<std::uint8_t> bytes;
  Buffer<Origin> origins;
  std::uint64_t position = 0;  ///< Of `bytes[0]`, among all bytes of the unit.
  std::size_t overlap = 0;     ///< So many bytes repeat the end of the piece before.
  End end = End::last;
  PieceStart previous;           ///< Of the piece that its overlap repeats.
  const Share* share = nullptr;  ///< That it is part of, in a buffer with fragments.

  [[nodiscard]] std::uint64_t position_of(const std::uint8_t* byte) const {
    return position + static_cast<std::uint64_t>(byte - bytes.data());
  }
  [[nodiscard]] const Origin* origin_of(std::uint64_t byte_position) const;
  [[nodiscard]] std::uint64_t file_offset_of(const std::uint8_t* byte) const;
};

}  // namespace tracebraid::coresight
