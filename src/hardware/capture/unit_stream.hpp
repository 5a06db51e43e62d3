#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "hardware/capture/frames.hpp"
#include "hardware/capture/piece.hpp"

namespace tracebraid::coresight {

/// Hands out the bytes of one trace unit, piece by piece.
class UnitStream {
public:
  /// New bytes in a piece, roughly.
  static constexpr std::size_t piece_size = std::size_t{128} * 1024;
  /// Enough for a fresh decoder to synchronise in: units repeat their state every few kilobytes.
  static constexpr std::size_t overlap = std::size_t{10} * 1024;

  /// Reads only `shares`, if there are any.
  UnitStream(const TraceBuffer& buffer, std::uint8_t trace_id, std::span<const Share> shares);

  /// Returns false after the last piece, which may have no bytes.
  bool read(Piece& piece);
  /// Goes on with the piece that had this `previous`, and an overlap. Not for a stream of shares.
  void seek(const PieceStart& previous);

private:
  void begin_share();
  Piece::End end_share(Piece::End end);
  Piece::End read_raw(Piece& piece);
  Piece::End read_frames(Piece& piece);
  void add_frame(Piece& piece, const Frame& frame);
  void keep_tail(const Piece& piece);

  const TraceBuffer& buffer_;
  std::optional<FrameReader> frames_;
  std::span<const Share> shares_;  ///< The current one, and those after it.
  ByteRange unread_;               ///< Of a raw buffer or share.
  std::uint8_t trace_id_;
  std::uint8_t current_id_ = null_id;
  Piece tail_;
  PieceStart last_start_;
  bool is_done_ = false;
};

}  // namespace tracebraid::coresight
