#include "formats/ftrace/dat/time_shift.hpp"

#include <algorithm>

namespace tracebraid::ftrace {

TimeShift::TimeShift(FieldReader in)
    : peer_(in.number<std::uint64_t>()), interpolates_((in.number<std::uint32_t>() & 1U) != 0) {
  for (auto cpus = in.number<std::uint32_t>(); cpus != 0; --cpus) {
    std::vector<Measurement>& measurements = by_cpu_.emplace_back();
    for (auto count = in.number<std::uint32_t>(); count != 0; --count) {
      measurements.push_back({.time = in.number<std::uint64_t>()});
    }
    for (Measurement& each : measurements) {
      each.offset = static_cast<std::int64_t>(in.number<std::uint64_t>());
    }
    for (Measurement& each : measurements) {
      each.scaling = in.number<std::uint64_t>();
    }
  }
  for (std::vector<Measurement>& measurements : by_cpu_) {
    // Files of trace-cmd 2 end before these.
    for (Measurement& each : measurements) {
      each.fraction_bits = in.left() == 0 ? 0 : in.number<std::uint64_t>() % 64;
    }
    std::ranges::stable_sort(measurements, {}, &Measurement::time);
    const auto is_repeat = [](const Measurement& a, const Measurement& b) {
      return a.time == b.time;
    };
    measurements.erase(std::unique(measurements.begin(), measurements.end(), is_repeat),
                       measurements.end());
  }
}

std::uint64_t TimeShift::host_time(std::uint32_t cpu, std::uint64_t guest_time) const {
  if (cpu >= by_cpu_.size() || by_cpu_[cpu].empty()) {
    return guest_time;
  }
  const std::vector<Measurement>& all = by_cpu_[cpu];
  // Outside the measurements, the nearest two go on.
  const auto from = all.size() == 1 ? all.begin()
                                    : std::ranges::upper_bound(all.begin() + 1, all.end() - 1,
                                                               guest_time, {}, &Measurement::time) -
                                          1;
  Int128 offset = from->offset;
  if (interpolates_ && all.size() > 1) {
    const Measurement& to = from[1];
    const Int128 span = to.time - from->time;
    const auto elapsed = static_cast<std::int64_t>(guest_time - from->time);
    const auto change = static_cast<std::int64_t>(Int128{to.offset} - from->offset);
    offset += (Int128{elapsed} * change + span / 2) / span;
  }
  return static_cast<std::uint64_t>((Uint128{guest_time} * from->scaling >> from->fraction_bits) +
                                    offset);
}

}  // namespace tracebraid::ftrace
