#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "formats/ftrace/dat/binary.hpp"
#include "tracepoints/tracepoint.hpp"

// A page of the kernel's ring buffer: a time, the length of its content, and records. Each record
// has a head of 32 bits, 5 for its type or length and 27 for the time since the record before.

namespace tracebraid::ftrace {

class Page {
public:
  /// `bytes` are fewer than `page_size` where the file is cut.
  Page(Bytes bytes, std::uint32_t page_size, const TracedKernel& kernel)
      : is_big_endian_(kernel.is_big_endian) {
    constexpr std::uint64_t events_were_lost = 1U << 31U;
    constexpr std::uint64_t count_is_stored = 1U << 30U;
    const std::size_t head = 8 + kernel.long_size;
    if (bytes.size() < head) {
      return;
    }
    const auto long_at = [&](std::size_t offset) -> std::uint64_t {
      return kernel.long_size == 8 ? load<std::uint64_t>(&bytes[offset], is_big_endian_)
                                   : load<std::uint32_t>(&bytes[offset], is_big_endian_);
    };
    const std::uint64_t commit = long_at(8);
    const std::size_t end = head + (commit & low_bits(30));
    // The kernel's flag is an int, which may have carried its sign into the upper half.
    if (end > page_size || (commit >> 32U != 0 && commit >> 31U != low_bits(33))) {
      return;
    }
    is_sound_ = true;
    time_ = load<std::uint64_t>(bytes.data(), is_big_endian_);
    rest_ = bytes.subspan(head, std::min(end, bytes.size()) - head);
    if ((commit & events_were_lost) != 0) {
      const bool has_count =
          (commit & count_is_stored) != 0 && end + kernel.long_size <= bytes.size();
      lost_ = has_count ? long_at(end) : 0;
    }
  }

  /// How many events the kernel lost before this page, if any. 0 if it could not count them.
  [[nodiscard]] std::optional<std::uint64_t> lost() const { return lost_; }
  /// Of the last record, or at first of the page.
  [[nodiscard]] std::uint64_t time() const { return time_; }
  /// Once `next` has failed: whether all of the page made sense.
  [[nodiscard]] bool is_whole() const { return is_sound_ && rest_.empty(); }

  /// The data of the next event.
  [[gnu::always_inline]] bool next(Bytes& data) {
    while (rest_.size() >= 4) {
      const std::uint32_t head = word(0);
      const std::uint32_t type = is_big_endian_ ? head >> delta_bits : head & 31U;
      const std::uint64_t delta = is_big_endian_ ? head & low_bits(delta_bits) : head >> 5U;
      if (type == padding && delta == 0) {
        rest_ = {};
        return false;
      }
      // A short event has its length in words as its type. All else has a second word.
      const bool is_short = type != long_event && type < padding;
      const std::uint64_t second = is_short || rest_.size() < 8 ? 0 : word(4);
      const std::uint64_t size = is_short         ? 4 + 4 * type
                                 : type > padding ? 8
                                                  : 4 + (second + 3) / 4 * 4;
      if (size > rest_.size() || size < 8) {
        return false;
      }
      data = rest_.first(size).subspan(is_short ? 4 : 8);
      rest_ = rest_.subspan(size);
      advance(type, type > padding ? second << delta_bits | delta : delta);
      if (type < padding) [[likely]] {
        return true;
      }
    }
    return false;
  }

private:
  static constexpr unsigned delta_bits = 27;
  static constexpr unsigned absolute_time_bits = 59;
  static constexpr std::uint32_t long_event = 0;
  static constexpr std::uint32_t padding = 29;
  static constexpr std::uint32_t absolute_time = 31;

  [[nodiscard]] std::uint32_t word(std::size_t offset) const {
    return load<std::uint32_t>(&rest_[offset], is_big_endian_);
  }

  void advance(std::uint32_t type, std::uint64_t ticks) {
    time_ = ticks + (type == absolute_time ? time_ & ~low_bits(absolute_time_bits) : time_);
  }

  Bytes rest_;
  std::uint64_t time_ = 0;
  std::optional<std::uint64_t> lost_;
  bool is_big_endian_;
  bool is_sound_ = false;
};

}  // namespace tracebraid::ftrace
