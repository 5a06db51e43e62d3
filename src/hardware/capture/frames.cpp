#include "hardware/capture/frames.hpp"

#include <algorithm>
#include <cassert>
#include <string>

namespace tracebraid::coresight {
namespace {

constexpr std::string_view frame_sync = "\xFF\xFF\xFF\x7F";
/// What Linux writes where a buffer has wrapped or lost data.
constexpr std::string_view barrier_frame =
    "\xFF\xFF\xFF\x7F\xFF\xFF\xFF\x7F\xFF\xFF\xFF\x7F\xFF\xFF\xFF\x7F";
constexpr std::size_t frame_block_size = std::size_t{64} * 1024;

std::string first_block(const TraceBuffer& buffer) {
  return buffer.files.front().read(0, frame_block_size);
}

}  // namespace

FrameReader::FrameReader(const TraceBuffer& buffer, Diagnostics* diagnostics)
    : buffer_(buffer), diagnostics_(diagnostics) {
  // A port that is set to send no synchronisation words can only be read from its first byte.
  is_aligned_ = buffer.framing == Framing::frames ||
                first_block(buffer).find(frame_sync) == std::string::npos;
}

void FrameReader::restart(ByteRange range) {
  assert(buffer_.framing == Framing::frames);
  range_ = range;
  start_ = next_read_ = range.offset;
  at_ = 0;
  bytes_.clear();
}

void FrameReader::seek(Place place) {
  const std::size_t into_block =
      buffer_.framing == Framing::dstream ? place.position % dstream_trace_bytes : 0;
  start_ = place.position - into_block;
  next_read_ = file_offset(0);
  at_ = 0;
  bytes_.clear();
  at_ = have(into_block) ? into_block : bytes_.size();
  is_aligned_ = place.is_aligned;
}

/// Whether so many bytes are at `at_`, after reading on if need be.
bool FrameReader::have(std::size_t count) {
  if (bytes_.size() - at_ >= count) {
    return true;
  }
  std::copy(bytes_.begin() + at_, bytes_.end(), bytes_.begin());
  bytes_.truncate(bytes_.size() - at_);
  start_ += std::exchange(at_, 0);

  std::uint8_t* block = bytes_.room(frame_block_size);
  const std::uint64_t left = range_.size - (next_read_ - range_.offset);
  const std::size_t size =
      buffer_.read(next_read_, {block, std::min<std::uint64_t>(frame_block_size, left)});
  next_read_ += size;
  std::uint8_t* end = block + size;
  if (buffer_.framing == Framing::dstream) {
    end = block;
    for (std::size_t from = 0; from < size; from += dstream_trace_bytes + dstream_own_bytes) {
      const std::size_t kept = std::min(dstream_trace_bytes, size - from);
      std::memmove(end, block + from, kept);
      end += kept;
    }
  }
  bytes_.commit(end);
  return bytes_.size() >= count;
}

bool FrameReader::at_sync() {
  return have(frame_sync.size()) && as_text({&bytes_[at_], frame_sync.size()}) == frame_sync;
}

void FrameReader::skip_to_sync() {
  // Out of step by one byte, the first of the word has already been taken for data.
  if (as_text({&bytes_[at_], frame_sync.size() - 1}) == frame_sync.substr(1)) {
    at_ += frame_sync.size() - 1;
    return;
  }
  while (have(1) && !at_sync()) {
    ++at_;
  }
}

FrameReader::Found FrameReader::search(Frame& frame) {
  return buffer_.framing == Framing::frames ? next_aligned(frame) : next_from_port(frame);
}

FrameReader::Found FrameReader::next_aligned(Frame& frame) {
  if (!have(frame_size)) {
    const std::size_t rest = bytes_.size();
    at_ = rest;
    return rest == 0 ? Found::end : cut_frame(file_offset(0), rest, Found::cut_frame);
  }
  frame = {&bytes_[at_], file_offset(at_)};
  at_ += frame_size;
  if (as_text({frame.bytes, frame_size}) != barrier_frame) {
    return Found::frame;
  }
  if (diagnostics_ != nullptr && frame.file_offset != range_.offset) {
    diagnostics_->report({.code = "coresight.buffer_break",
                          .file = buffer_.name(),
                          .offset = frame.file_offset,
                          .cause = "the recorder marks a break, where trace was lost",
                          .advice = "Give the recorder a larger buffer, or trace less code"});
  }
  return Found::discontinuity;
}

FrameReader::Found FrameReader::next_from_port(Frame& frame) {
  while (!is_aligned_ && have(1)) {
    is_aligned_ = at_sync();
    at_ += is_aligned_ ? 0 : 1;
  }
  frame.bytes = assembled_.data();
  for (std::size_t filled = 0; filled < frame_size;) {
    if (!have(2)) {
      at_ = bytes_.size();
      return filled == 0 ? Found::end : cut_frame(frame.file_offset, filled, Found::cut_frame);
    }
    frame.file_offset = filled == 0 ? file_offset(at_) : frame.file_offset;
    if (bytes_[at_] != 0xFF) {
      assembled_[filled++] = bytes_[at_++];
      assembled_[filled++] = bytes_[at_++];
    } else if (at_sync() && filled == 0) {
      at_ += frame_sync.size();
    } else if (bytes_[at_ + 1] == 0x7F || !have(frame_sync.size())) {
      at_ += 2;
    } else {
      // Bytes were lost, so the frames are out of step until a whole synchronisation word.
      const std::uint64_t start = frame.file_offset;
      skip_to_sync();
      return cut_frame(start, file_offset(at_) - start,
                       have(1) ? Found::discontinuity : Found::cut_frame);
    }
  }
  return Found::frame;
}

FrameReader::Found FrameReader::cut_frame(std::uint64_t offset, std::size_t size, Found found) {
  if (diagnostics_ != nullptr && (found != Found::cut_frame || !buffer_.files.back().is_cut())) {
    // A probe starts and stops at any byte, but a buffer in memory holds whole frames.
    const bool is_usual = found == Found::cut_frame && buffer_.framing != Framing::frames;
    diagnostics_->report(
        {.severity = is_usual ? Severity::warning : Severity::damage,
         .code = "coresight.cut_frame",
         .file = buffer_.name(),
         .offset = offset,
         .lost_bytes = size,
         .cause =
             found == Found::cut_frame ? "the buffer ends inside a frame" : "a frame is cut short",
         .advice = is_usual ? "To keep the last frame, flush the formatter before the capture stops"
                            : "Check the buffer's format, and that all of it was copied"});
  }
  return found;
}

bool has_port_syncs(const TraceBuffer& buffer) {
  const std::string head = first_block(buffer);
  unsigned evidence = 0;
  for (std::size_t at = 0; (at = head.find(frame_sync, at)) != std::string::npos; ++at) {
    if (head.compare(at - at % frame_size, frame_size, barrier_frame) != 0) {
      evidence += at < frame_size ? 2 : 1;
    }
  }
  return evidence >= 2;
}

BytesById count_bytes_by_id(FrameReader& reader) {
  BytesById counts{};
  std::uint8_t id = null_id;
  for (Frame frame;;) {
    const FrameReader::Found found = reader.next(frame);
    if (found == FrameReader::Found::discontinuity) {
      id = null_id;
    } else if (found != FrameReader::Found::frame) {
      return counts;
    } else if (frame.changes_id()) {
      frame.unpack(id, [&](std::uint8_t owner, unsigned, std::uint8_t) { ++counts[owner]; });
    } else {
      counts[id] += frame_size - 1;
    }
  }
}

}  // namespace tracebraid::coresight
