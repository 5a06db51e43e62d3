#pragma once

#include <cstdint>
#include <vector>

#include "formats/ftrace/dat/binary.hpp"

namespace tracebraid::ftrace {

/// How trace-cmd measured a guest's clock against its host's, for each of the guest's CPUs.
class TimeShift {
public:
  /// From the content of the option.
  explicit TimeShift(FieldReader in);

  /// The trace id of the host's file.
  [[nodiscard]] std::uint64_t peer() const { return peer_; }
  [[nodiscard]] std::uint64_t host_time(std::uint32_t cpu, std::uint64_t guest_time) const;

private:
  /// From `time` on: host = (guest * scaling >> fraction_bits) + offset.
  struct Measurement {
    std::uint64_t time = 0;
    std::int64_t offset = 0;
    std::uint64_t scaling = 1;
    std::uint64_t fraction_bits = 0;
  };

  std::uint64_t peer_;
  bool interpolates_;
  std::vector<std::vector<Measurement>> by_cpu_;
};

}  // namespace tracebraid::ftrace
