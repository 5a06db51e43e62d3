#include "formats/ctf/decode/scaled_counter.hpp"

#include <algorithm>
#include <cassert>
#include <vector>

#include "formats/ctf/decode/extent_reader.hpp"

namespace tracebraid::ctf {

ScaledCounter::ScaledCounter(unsigned bits, std::uint64_t rate, std::uint64_t frequency)
    : bits_(bits), rate_(rate), frequency_(frequency) {
  const Uint128 period = (Uint128{frequency} << bits) / rate;
  period_ = period <= Uint128{end_of_time} ? static_cast<std::uint64_t>(period) : 0;
}

std::uint64_t ScaledCounter::time_of(Uint128 cycles) const {
  return static_cast<std::uint64_t>(cycles * frequency_ / rate_);
}

Uint128 ScaledCounter::first_cycle_at(std::uint64_t time) const {
  return (Uint128{time} * rate_ + frequency_ - 1) / frequency_;
}

bool ScaledCounter::is_time_of_a_cycle(std::uint64_t time) const {
  return time_of(first_cycle_at(time)) == time;
}

std::uint64_t ScaledCounter::advanced(std::uint64_t now, RawTime stamp) const {
  assert(period_ != 0);
  const std::uint64_t step_back =
      std::min({stamp.bits < 64 ? step_back_tolerance(stamp.bits) : frequency_, period_ / 4, now});
  const std::uint64_t earliest = now - step_back;
  Uint128 wrapped_cycles = (first_cycle_at(earliest + 1) - 1) >> bits_ << bits_;
  const std::uint64_t since_wrap = earliest - time_of(wrapped_cycles);
  std::uint64_t whole_stamp = since_wrap + ((stamp.value - since_wrap) & low_bits(stamp.bits));
  if (whole_stamp < since_wrap || whole_stamp > period_) {
    wrapped_cycles += Uint128{1} << bits_;
    whole_stamp = stamp.value;
  }
  // Rounding once gives the very time that a wider counter would have given.
  return rate_ <= frequency_ && is_time_of_a_cycle(whole_stamp)
             ? time_of(wrapped_cycles + first_cycle_at(whole_stamp))
             : time_of(wrapped_cycles) + whole_stamp;
}

// Only with the right start is every stamp the time of a whole cycle. Where that leaves a choice,
// a wrong start expects the counter's wrap at the wrong place, which makes the capture longer.
std::uint64_t ScaledCounter::find_start(unsigned stamp_bits, std::span<const std::uint64_t> first,
                                        std::span<const std::uint64_t> outline) const {
  constexpr std::size_t most_starts = std::size_t{1} << 16U;  // A watch crystal has 30,518.
  constexpr std::size_t most_steps = std::size_t{1} << 22U;
  if (first.empty() || first[0] > period_ || stamp_bits == 64) {
    return 0;
  }
  std::vector<std::uint64_t> starts{first[0]};
  while (starts.size() < most_starts && period_ - starts.back() > low_bits(stamp_bits)) {
    starts.push_back(starts.back() + low_bits(stamp_bits) + 1);
  }
  const auto splits_a_cycle = [&](std::uint64_t time) {
    return std::ranges::any_of(first, [&](std::uint64_t stamp) {
      time = advanced(time, {stamp, stamp_bits});
      return !is_time_of_a_cycle(time);
    });
  };
  if (!std::ranges::all_of(starts, splits_a_cycle)) {
    std::erase_if(starts, splits_a_cycle);
  }
  outline = outline.first(std::min(outline.size(), most_steps / starts.size()));
  std::vector<std::uint64_t> lengths;
  for (const std::uint64_t start : starts) {
    std::uint64_t time = start;
    for (const std::uint64_t stamp : outline) {
      time = advanced(time, {stamp, stamp_bits});
    }
    lengths.push_back(time - start);
  }
  // Lengths that differ only by rounding are equal, and then the earliest start is taken.
  const std::uint64_t shortest = std::ranges::min(lengths);
  const auto chosen =
      std::ranges::find_if(lengths, [&](std::uint64_t length) { return length - shortest <= 1; });
  return starts[static_cast<std::size_t>(chosen - lengths.begin())];
}

}  // namespace tracebraid::ctf
