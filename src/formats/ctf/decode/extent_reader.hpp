#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/ctf/decode/extent.hpp"

namespace tracebraid::ctf {

/// How far a short timestamp may lie before the last one and be taken for a step back, rather than
/// for a silence of almost a whole wrap: 1/4096 of the wrap, or 1 ms for 32 bits of nanoseconds.
[[nodiscard]] constexpr std::uint64_t step_back_tolerance(unsigned bits) {
  return bits >= 24 ? low_bits(bits) >> 12U : 0;
}

/// What the counters of a packet say was lost since the packet before.
struct RecordedLoss {
  std::uint64_t events = 0;
  std::uint64_t packets = 0;

  [[nodiscard]] bool any() const { return events != 0 || packets != 0; }
};

/// Goes through the packets and events of an extent, and keeps the stream's clock and counters.
/// The scan and the decoder both read through it, so they cannot disagree on a time.
class ExtentReader {
public:
  enum class Step : std::uint8_t {
    packet,
    event,
    fault,  ///< The rest of the packet is skipped.
    packet_end,
    done,
  };

  ExtentReader(const Extent& extent, const StreamState& initial, std::size_t read_size);

  /// An event's slots go to `batch`.
  [[gnu::always_inline]] Step next(Batch& batch) {
    if (!in_packet_ || cursor.at_end()) [[unlikely]] {
      return cross_boundary();
    }
    step_start = cursor.position();
    fault = cursor.read_event(batch, event);
    if (fault != Fault::none) [[unlikely]] {
      return abandon_packet();
    }
    if (const RawTime raw = cursor.time(); raw.bits != 0) {
      const std::uint64_t time = advanced(raw, state.packet_end);
      if ((raw.value == 0 || time < state.earliest || time > state.latest) && is_misread(time))
          [[unlikely]] {
        return abandon_packet();
      }
      state.time = time;
    }
    return Step::event;
  }

  Cursor cursor;
  StreamState state;
  std::uint64_t step_start = 0;  ///< The position of the last step.
  DecodedEvent event;
  Fault fault = Fault::none;
  RecordedLoss loss;  ///< Of the last packet.

private:
  /// The clock after a timestamp. A step back must be the only way to stay within `limit`.
  [[nodiscard]] std::uint64_t advanced(RawTime raw, std::uint64_t limit) const {
    if (state.scale != nullptr) [[unlikely]] {
      return state.scale->advanced(state.time, raw);
    }
    const unsigned bits = std::min(raw.bits, state.counter_bits);
    if (bits == 64) {
      return raw.value;
    }
    const std::uint64_t forward = state.time + ((raw.value - state.time) & low_bits(bits));
    const std::uint64_t back = (state.time - raw.value) & low_bits(bits);
    const bool steps_back =
        back <= step_back_tolerance(bits) && back <= state.time && forward > limit;
    return steps_back ? state.time - back : forward;
  }

  Step cross_boundary();
  Step abandon_packet();
  Step begin_packet(std::uint64_t offset);
  void take_times(const PacketHead& head);
  void take_counters(const PacketHead& head);
  bool is_misread(std::uint64_t time);

  std::uint64_t end_;
  std::uint64_t next_packet_;
  bool ends_in_cut_packet_;
  bool in_packet_ = false;
};

}  // namespace tracebraid::ctf
