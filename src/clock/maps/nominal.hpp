#pragma once

#include <algorithm>
#include <tuple>

#include "model/clock.hpp"

namespace tracebraid::clock {

/// The nearest Time to `value` that is not `no_time`.
[[nodiscard]] constexpr Time saturated(Int128 value) {
  return static_cast<Time>(std::clamp<Int128>(value, Int128{no_time} + 1, end_of_time));
}

/// Turns a clock's readings into its own time, as its trace states it: exact, and rounded down.
class Nominal {
public:
  Nominal() = default;
  explicit Nominal(const Clock& clock);

  [[nodiscard]] Time operator()(Reading reading) const {
    return saturated(origin_ + (in_nanoseconds() ? Int128{ticks(reading)} : scale(ticks(reading))));
  }

  /// A number of ticks in nanoseconds, rounded up.
  [[nodiscard]] Time duration(std::uint64_t count) const;

  /// The time of the reading 0.
  [[nodiscard]] Int128 origin() const { return origin_; }
  [[nodiscard]] bool in_nanoseconds() const { return frequency_ == giga; }

  [[nodiscard]] Nominal shifted(Int128 nanoseconds) const {
    Nominal moved = *this;
    moved.origin_ += nanoseconds;
    return moved;
  }

  /// All that it consists of, to save and restore.
  [[nodiscard]] auto parts() {
    return std::tie(origin_, frequency_, whole_, excess_, fraction_, remainder_);
  }

private:
  static constexpr std::uint64_t giga = 1'000'000'000;

  /// (count * 10^9 + remainder_) / frequency_ with no division: the product falls short by at
  /// most 2.
  [[nodiscard]] Int128 scale(std::uint64_t count) const {
    const auto part = static_cast<std::uint64_t>(Uint128{count} * fraction_ >> 64U);
    const Uint128 rest = Uint128{count} * excess_ + remainder_ - Uint128{part} * frequency_;
    const int carry = int{rest >= frequency_} + int{rest >= Uint128{frequency_} * 2};
    return static_cast<Int128>(Uint128{count} * whole_ + part) + carry;
  }

  Int128 origin_ = 0;
  std::uint64_t frequency_ = giga;
  std::uint64_t whole_ = 1;      // 10^9 / frequency.
  std::uint64_t excess_ = 0;     // 10^9 % frequency.
  std::uint64_t fraction_ = 0;   // excess / frequency, in units of 2^-64.
  std::uint64_t remainder_ = 0;  // What `origin_` leaves over, in units of 1 / frequency ns.
};

/// Places a clock at its stated rate, with one bound for all readings.
class NominalMap final : public ClockMap {
public:
  NominalMap(const Nominal& nominal, std::int64_t bound) : nominal_(nominal), bound_(bound) {}

  void place(std::span<Row> rows) const override;

private:
  Nominal nominal_;
  std::int64_t bound_;
};

}  // namespace tracebraid::clock
