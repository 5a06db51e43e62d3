#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "hardware/packet_stream.hpp"

namespace tracebraid::coresight::stm {

struct Packet {
  enum class Kind : std::uint8_t {
    reserved,
    null,
    sync,
    version,
    master,
    channel,
    data,
    flag,
    trigger,
    frequency,
    master_error,
    global_error,
    channel_error,
    user,
    cross_sync,
    unread,  ///< TIME and DIP.
  };

  Kind kind = Kind::reserved;
  std::uint8_t nibbles = 0;  ///< Of `value`.
  bool is_marked = false;
  bool has_time = false;

  bool is_little_endian = false;  ///< What a version packet says of the numbers after it.
  bool ends_odd = false;          ///< The next packet starts in the middle of a byte.
  std::uint64_t value = 0;
  Cursor::Bits time_bits;

  // Filled in by `Parser::accept`.
  std::uint16_t master = 0;
  std::uint16_t channel = 0;
  Timestamp time;
};

/// Packets are made of nibbles, the low one of each byte first. A byte counts as read when both
/// are. See packet_stream.hpp.
class Parser {
public:
  [[nodiscard]] SyncSearch find_start(Bytes bytes, bool is_last);
  [[nodiscard]] Packet parse(Cursor& cursor) const;
  void accept(Packet& packet);
  [[nodiscard]] static std::string describe(const Packet& packet);

  bool operator==(const Parser&) const = default;

private:
  std::uint64_t time_ = 0;  ///< As it is sent, which may be in Gray code.
  std::uint16_t master_ = 0;
  std::uint16_t channel_ = 0;
  bool is_odd_ = false;
  bool is_gray_ = false;
  bool is_little_endian_ = false;
  bool has_whole_time_ = false;
};

}  // namespace tracebraid::coresight::stm
