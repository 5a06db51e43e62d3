#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/buffer.hpp"
#include "base/input_file.hpp"
#include "formats/perfetto/read/packets/envelope.hpp"

// A trace is a run of packets, each a byte 0x0A, a length and a message, with no header and no
// checksum. After damage, reading resumes at the first offset where the bytes are convincing as
// packets: see `PacketCursor::conviction`.

namespace tracebraid::perfetto::reader {

/// Where a packet is.
struct PacketOffset {
  std::uint64_t offset = 0;  ///< In the file: of the packet, or of the compressed one around it.
  std::uint32_t inner = 0;   ///< In the content of that compressed packet.
};

/// Bytes that hold no readable packet.
struct Loss {
  std::string_view code;
  std::string_view cause;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Steps through the packets of a file, those inside compressed ones included.
class PacketCursor {
public:
  enum class Step : std::uint8_t { packet, loss, end };

  /// Reads ahead by `read_size` bytes.
  PacketCursor(const InputFile& file, PacketOffset start, std::size_t read_size);

  /// Throws Error past the limit on what the compressed packets of a file may hold together.
  [[gnu::always_inline]] Step next() {
    // Nearly always, a plain packet lies whole in the window, and another follows it.
    if (const std::uint64_t at = offset_ - window_offset_; !inflated_ && at < window_.size()) {
      ProtoReader in({window_.data() + at, window_.size() - at - 1});
      if (in.next_is<packet_byte>() && parse_envelope(in.bytes(), envelope_) &&
          window_[at + in.raw().size()] == packet_byte && !envelope_.is_compressed()) [[likely]] {
        packet_offset_.offset = offset_;
        offset_ += in.raw().size();
        return Step::packet;
      }
    }
    return next_with_care();
  }

  /// These hold until the next step.
  [[nodiscard]] const Envelope& envelope() const { return envelope_; }
  [[nodiscard]] PacketOffset packet_offset() const { return packet_offset_; }
  [[nodiscard]] bool is_inflated() const { return inflated_; }
  [[nodiscard]] const Loss& loss() const { return loss_; }

  /// Whether convincing packets begin within `reach` bytes of the start of `file`.
  [[nodiscard]] static bool looks_like_trace(const InputFile& file, std::uint64_t reach);

private:
  static constexpr char packet_byte = 0x0A;

  struct Header {
    std::uint64_t body = 0;  // The offset of the packet's first field.
    std::uint64_t end = 0;
  };

  std::string_view bytes_at(std::uint64_t offset, std::size_t count);
  std::optional<Header> header_at(std::uint64_t offset);
  bool fields_fill(Header header) const;
  bool read_packet(Header header, Envelope& envelope);

  Step next_with_care();
  std::optional<Step> next_in_file();
  Step next_in_block();
  std::optional<Step> open_block(std::uint64_t end);
  bool open_cut_block(Header header);
  Step lose(std::string_view code, std::string_view cause, std::uint64_t bytes);

  int conviction(std::uint64_t& offset);
  bool packets_begin_at(std::uint64_t offset);
  std::optional<std::uint64_t> find_swallowed_packet(Header header);
  std::uint64_t find_packets(std::uint64_t from, std::uint64_t until);

  const InputFile& file_;
  std::size_t read_size_;
  TextBuffer window_;
  std::uint64_t window_offset_ = 0;
  std::uint64_t offset_;

  TextBuffer block_;
  std::size_t block_at_ = 0;
  std::uint32_t block_start_;  // Where to begin in the first block.
  bool block_is_cut_ = false;
  std::uint64_t inflated_bytes_ = 0;

  Envelope envelope_;
  PacketOffset packet_offset_;
  bool inflated_ = false;
  Loss loss_;
};

}  // namespace tracebraid::perfetto::reader
