#pragma once

#include <array>
#include <cstdint>

#include "base/buffer.hpp"
#include "base/bytes.hpp"
#include "base/diagnostics.hpp"
#include "hardware/capture/trace_buffer.hpp"

// The CoreSight formatter interleaves trace units in frames of 16 bytes. Odd bytes are data. An
// even byte is a new trace ID if its lowest bit is set, and otherwise data whose lowest bit is kept
// in byte 15. For an ID, the bit in byte 15 says that the next byte still belongs to the old one.

namespace tracebraid::coresight {

inline constexpr std::size_t frame_size = 16;
/// A DSTREAM probe follows so many bytes of trace with so many of its own.
inline constexpr std::size_t dstream_trace_bytes = 504;
inline constexpr std::size_t dstream_own_bytes = 8;
/// Owns padding, and here also the bytes before the first ID.
inline constexpr std::uint8_t null_id = 0;

struct Frame {
  const std::uint8_t* bytes = nullptr;
  std::uint64_t file_offset = 0;

  [[nodiscard]] bool changes_id() const {
    const std::uint64_t both =
        load_little<std::uint64_t>(bytes) | load_little<std::uint64_t>(bytes + 8);
    return (both & 0x0001'0001'0001'0001U) != 0;
  }

  /// Calls `visit(id, index, byte)` for each byte of data. `id` carries over from frame to frame.
  template <typename Visit>
  void unpack(std::uint8_t& id, Visit&& visit) const {
    unsigned flags = bytes[frame_size - 1];
    for (unsigned index = 0; index < frame_size; index += 2, flags >>= 1U) {
      std::uint8_t owner = id;
      if ((bytes[index] & 1U) == 0) {
        visit(id, index, static_cast<std::uint8_t>(bytes[index] | (flags & 1U)));
      } else {
        id = bytes[index] >> 1U;
        owner = (flags & 1U) != 0 ? owner : id;
      }
      if (index + 2 < frame_size) {
        visit(owner, index + 1, bytes[index + 1]);
      }
    }
  }
};

/// Finds the frames of a buffer that is not raw.
class FrameReader {
public:
  enum class Found : std::uint8_t { frame, discontinuity, end, cut_frame };

  /// What is wrong with the frames goes to `diagnostics`, if there are any.
  FrameReader(const TraceBuffer& buffer, Diagnostics* diagnostics);

  /// Goes on with only this part of a buffer of aligned frames.
  void restart(ByteRange range);

  /// Between two frames.
  struct Place {
    std::uint64_t position = 0;  ///< Not counting a probe's own bytes.
    bool is_aligned = true;
  };
  [[nodiscard]] Place place() const { return {start_ + at_, is_aligned_}; }
  /// Goes on from where a reader of the whole buffer was.
  void seek(Place place);

  /// A frame is valid until the next call.
  Found next(Frame& frame) {
    if (is_aligned_ && bytes_.size() - at_ >= frame_size && !may_hold_sync(&bytes_[at_])) {
      frame = {&bytes_[at_], file_offset(at_)};
      at_ += frame_size;
      return Found::frame;
    }
    return search(frame);
  }

private:
  /// Every synchronisation word has 0xFF, which is no ID, at an even place.
  [[nodiscard]] static bool may_hold_sync(const std::uint8_t* frame) {
    constexpr std::uint64_t ones = 0x0001'0001'0001'0001U;
    const std::uint64_t low = load_little<std::uint64_t>(frame) & (0xFF * ones);
    const std::uint64_t high = load_little<std::uint64_t>(frame + 8) & (0xFF * ones);
    return (((low + ones) | (high + ones)) & (0x100 * ones)) != 0;
  }
  [[nodiscard]] std::uint64_t file_offset(std::size_t index) const {
    const std::uint64_t position = start_ + index;
    return buffer_.framing == Framing::dstream
               ? position + position / dstream_trace_bytes * dstream_own_bytes
               : position;
  }

  Found search(Frame& frame);
  Found next_aligned(Frame& frame);
  Found next_from_port(Frame& frame);
  bool have(std::size_t count);
  bool at_sync();
  void skip_to_sync();
  Found cut_frame(std::uint64_t offset, std::size_t size, Found found);

  const TraceBuffer& buffer_;
  Diagnostics* diagnostics_;
  Buffer<std::uint8_t> bytes_;
  std::size_t at_ = 0;
  std::uint64_t start_ = 0;  ///< Of `bytes_`, not counting a probe's own bytes.
  std::uint64_t next_read_ = 0;
  ByteRange range_;
  bool is_aligned_ = true;
  std::array<std::uint8_t, frame_size> assembled_{};
};

/// Tells frames from a trace port from aligned ones, which a snapshot calls by the same name.
[[nodiscard]] bool has_port_syncs(const TraceBuffer& buffer);

/// Reads all frames that are left.
[[nodiscard]] BytesById count_bytes_by_id(FrameReader& reader);

}  // namespace tracebraid::coresight
