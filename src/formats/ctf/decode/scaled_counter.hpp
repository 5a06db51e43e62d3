#pragma once

#include <cstdint>
#include <span>

#include "formats/ctf/decode/machine.hpp"

// Zephyr stamps an event with its 32-bit count of cycles, converted to nanoseconds. At 64 MHz the
// stamps therefore fall to 0 after 67.108864 s, which is no power of two. A 32-bit field cuts them
// once more: it wraps 15 times in that period, and then falls to 0 from 2.68 s.

namespace tracebraid::ctf {

/// A counter that wraps before it is scaled to the ticks of its clock. Times count those ticks from
/// the counter's first zero.
class ScaledCounter {
public:
  /// The counter has `bits` bits and ticks at `rate`; the clock ticks at `frequency`, both in Hz.
  ScaledCounter(unsigned bits, std::uint64_t rate, std::uint64_t frequency);

  /// The time of one wrap, rounded down; 0 if it never wraps within 64 bits, or does within a tick.
  [[nodiscard]] std::uint64_t period() const { return period_; }

  /// The first time with this stamp that is not more than a little before `now`.
  [[nodiscard]] std::uint64_t advanced(std::uint64_t now, RawTime stamp) const;

  /// The time of a capture's first stamp. A narrow field does not say how often it has wrapped
  /// since the counter did. `first` are the first stamps, and `outline` is enough of all to follow
  /// their wraps by.
  [[nodiscard]] std::uint64_t find_start(unsigned stamp_bits, std::span<const std::uint64_t> first,
                                         std::span<const std::uint64_t> outline) const;

private:
  [[nodiscard]] std::uint64_t time_of(Uint128 cycles) const;
  [[nodiscard]] Uint128 first_cycle_at(std::uint64_t time) const;
  [[nodiscard]] bool is_time_of_a_cycle(std::uint64_t time) const;

  unsigned bits_;
  std::uint64_t rate_;
  std::uint64_t frequency_;
  std::uint64_t period_;
};

}  // namespace tracebraid::ctf
