#pragma once

#include <cstdint>
#include <string>

#include "hardware/packet_stream.hpp"

namespace tracebraid::coresight::itm {

struct Packet {
  // clang-format off
  enum class Kind : std::uint8_t {
    //                   source       value                        flag
    sync,
    padding,
    overflow,
    local_time,       // delay bits   ticks since the last
    global_time_low,  // 1: wrapped   the counter                  the clock changed
    global_time_high, //              the counter
    port_page,        //              page
    extension,        //              payload
    stimulus,         // port         data
    counter_wrap,     //              a bit for each counter
    exception,        // action       number
    pc_sample,        //              address
    sleep,
    prohibited,
    watch_match,      // comparator
    watch_pc,         // comparator   address
    watch_address,    // comparator   its low `size` bytes
    watch_value,      // comparator   data                         a write
    pmu_overflow,     //              a bit for each counter
    unknown_hardware, // its ID       data
  };
  // clang-format on
  enum Action : std::uint8_t { entered = 1, left = 2, resumed = 3 };

  Kind kind = Kind::padding;
  std::uint8_t source = 0;
  std::uint8_t size = 0;  ///< Of the payload of a stimulus or hardware packet, in bytes.
  bool flag = false;
  std::uint64_t value = 0;

  [[nodiscard]] bool is_from_source() const { return size != 0; }
  bool operator==(const Packet&) const = default;
};

/// Reads packets and undoes their compression. See packet_stream.hpp.
class Parser {
public:
  /// Many captures have no synchronisation packet. So packets start at the first byte from which
  /// some dozens of bytes read as nothing but well-formed packets.
  [[nodiscard]] SyncSearch find_start(Bytes bytes, bool is_last) const;
  [[nodiscard]] Packet parse(Cursor& cursor) const;
  void accept(Packet& packet);
  [[nodiscard]] static std::string describe(const Packet& packet);

  bool operator==(const Parser&) const = default;

private:
  [[nodiscard]] Packet parse_global_time(unsigned header, Cursor& cursor) const;

  std::uint64_t global_time_ = 0;
  std::uint8_t page_ = 0;
};

/// Whether the first bytes of a file with no description can hardly be anything else.
[[nodiscard]] bool looks_like_itm(Bytes head);

}  // namespace tracebraid::coresight::itm
