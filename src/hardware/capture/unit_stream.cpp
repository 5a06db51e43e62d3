#include "hardware/capture/unit_stream.hpp"

#include <algorithm>
#include <utility>

namespace tracebraid::coresight {
namespace {

/// Moves bit n of a byte to bit 16 n.
constexpr std::uint64_t spread_flags(unsigned flags) {
  return ((flags & 0xFU) * 0x0000'2000'4000'8001U) & 0x0001'0001'0001'0001U;
}

}  // namespace

UnitStream::UnitStream(const TraceBuffer& buffer, std::uint8_t trace_id,
                       std::span<const Share> shares)
    : buffer_(buffer), shares_(shares), trace_id_(trace_id) {
  if (buffer.framing != Framing::raw) {
    frames_.emplace(buffer, nullptr);
  }
  if (!shares_.empty()) {
    begin_share();
  }
}

void UnitStream::begin_share() {
  unread_ = shares_.front().range;
  current_id_ = null_id;
  if (frames_) {
    frames_->restart(unread_);
  }
}

Piece::End UnitStream::end_share(Piece::End end) {
  const bool is_loss = end == Piece::End::cut || shares_.front().ends_in_loss;
  shares_ = shares_.subspan(1);
  if (shares_.empty()) {
    return is_loss ? Piece::End::cut : Piece::End::last;
  }
  begin_share();
  return is_loss ? Piece::End::broken : Piece::End::paused;
}

bool UnitStream::read(Piece& piece) {
  if (is_done_) {
    return false;
  }
  piece.bytes.clear();
  piece.bytes.append(tail_.bytes.data(), tail_.bytes.size());
  piece.origins.clear();
  piece.origins.append(tail_.origins.data(), tail_.origins.size());
  piece.position = tail_.position;
  piece.overlap = piece.bytes.size();
  piece.previous = std::exchange(
      last_start_, {piece.position + piece.overlap,
                    frames_ ? frames_->place() : FrameReader::Place{unread_.offset}, current_id_});
  piece.end = frames_ ? read_frames(piece) : read_raw(piece);
  piece.share = shares_.empty() ? nullptr : &shares_.front();
  const auto is_end = [&] { return piece.end == Piece::End::last || piece.end == Piece::End::cut; };
  if (piece.share != nullptr && is_end()) {
    piece.end = end_share(piece.end);
  }
  is_done_ = is_end();
  keep_tail(piece);
  return true;
}

void UnitStream::seek(const PieceStart& previous) {
  if (frames_) {
    frames_->seek(previous.in_buffer);
  } else {
    unread_.offset = previous.in_buffer.position;
  }
  current_id_ = previous.trace_id;
  tail_ = {.position = previous.position};
  Piece only_for_its_tail;
  read(only_for_its_tail);
}

Piece::End UnitStream::read_raw(Piece& piece) {
  piece.origins.clear();
  piece.origins.push_back({piece.position, unread_.offset - piece.overlap, 0});
  std::uint8_t* room = piece.bytes.room(piece_size);
  const std::size_t size =
      buffer_.read(unread_.offset, {room, std::min<std::uint64_t>(piece_size, unread_.size)});
  unread_ = {unread_.offset + size, unread_.size - size};
  piece.bytes.commit(room + size);
  return size == piece_size ? Piece::End::more : Piece::End::last;
}

Piece::End UnitStream::read_frames(Piece& piece) {
  for (Frame frame; piece.bytes.size() < piece.overlap + piece_size;) {
    switch (frames_->next(frame)) {
      case FrameReader::Found::frame: add_frame(piece, frame); break;
      case FrameReader::Found::discontinuity:
        current_id_ = null_id;
        if (!piece.bytes.empty()) {
          return Piece::End::broken;
        }
        break;
      case FrameReader::Found::end: return Piece::End::last;
      case FrameReader::Found::cut_frame: return Piece::End::cut;
    }
  }
  return Piece::End::more;
}

inline void UnitStream::add_frame(Piece& piece, const Frame& frame) {
  const bool changes_id = frame.changes_id();
  if (!changes_id && current_id_ != trace_id_) {
    return;
  }
  const std::uint64_t position = piece.position + piece.bytes.size();
  std::uint8_t* out = piece.bytes.room(frame_size);
  std::uint16_t ours = 0;
  if (changes_id) {
    frame.unpack(current_id_, [&](std::uint8_t owner, unsigned index, std::uint8_t byte) {
      const unsigned is_ours = owner == trace_id_ ? 1 : 0;
      *out = byte;
      out += is_ours;
      ours |= static_cast<std::uint16_t>(is_ours << index);
    });
  } else {
    const unsigned flags = frame.bytes[frame_size - 1];
    const std::uint64_t halves[] = {
        load_little<std::uint64_t>(frame.bytes) | spread_flags(flags),
        load_little<std::uint64_t>(frame.bytes + 8) | spread_flags(flags >> 4U)};
    std::memcpy(out, halves, frame_size);
    out += frame_size - 1;
    ours = 0x7FFF;
  }
  piece.bytes.commit(out);
  if (ours != 0) {
    piece.origins.push_back({position, frame.file_offset, ours});
  }
}

void UnitStream::keep_tail(const Piece& piece) {
  const std::size_t size = piece.end == Piece::End::more ? overlap : 0;
  tail_.position = piece.position + piece.bytes.size() - size;
  tail_.bytes.clear();
  tail_.origins.clear();
  if (size != 0) {
    tail_.bytes.append(piece.bytes.end() - size, size);
    const Piece::Origin* first = piece.origin_of(tail_.position);
    tail_.origins.append(first, static_cast<std::size_t>(piece.origins.end() - first));
  }
}

}  // namespace tracebraid::coresight
