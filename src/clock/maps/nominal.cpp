#include "clock/maps/nominal.hpp"

namespace tracebraid::clock {

Nominal::Nominal(const Clock& clock)
    : frequency_(std::max<std::uint64_t>(clock.frequency, 1)),
      whole_(giga / frequency_),
      excess_(giga % frequency_),
      fraction_(static_cast<std::uint64_t>((Uint128{excess_} << 64U) / frequency_)) {
  // Far beyond any Time at any frequency, and small enough to multiply.
  constexpr Int128 limit = Int128{1} << 95U;
  const Int128 scaled = std::clamp(clock.offset_ticks, -limit, limit) * giga;
  const Int128 remainder = (scaled % frequency_ + frequency_) % frequency_;
  remainder_ = static_cast<std::uint64_t>(remainder);
  origin_ = (scaled - remainder) / frequency_ + Int128{clock.offset_seconds} * giga;
}

Time Nominal::duration(std::uint64_t count) const {
  return count == 0 ? 0 : saturated(scale(count) + int{excess_ != 0});
}

void NominalMap::place(std::span<Row> rows) const {
  // Copies, which the stores to `rows` cannot alias.
  const Nominal nominal = nominal_;
  const std::int64_t bound = bound_;
  const Time origin = saturated(nominal.origin());
  const bool plain = nominal.in_nanoseconds() && origin == nominal.origin();
  for (Row& row : rows) {
    if (!plain || __builtin_add_overflow(ticks(row.reading), origin, &row.time)) [[unlikely]] {
      row.time = nominal(row.reading);
    }
    if (row.error == 0 || bound == no_bound) [[likely]] {
      row.error = bound;
    } else if (row.error != no_bound) {
      row.error = saturated(Int128{bound} + (plain ? row.error : nominal.duration(row.error)));
    }
  }
}

}  // namespace tracebraid::clock
