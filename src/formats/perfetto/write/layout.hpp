#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "meaning/machines.hpp"
#include "model/braid.hpp"

// Each host is a Perfetto machine, which keeps its pids, CPU numbers, sequence ids and track uuids
// apart from all others. Flows cannot cross machines, so the tracks of converted sources that
// belong to no process, and that the arrows of matched messages join, are all on machine 0. There
// they must keep clear of the Perfetto input that has machine 0: hence the ranges below.

namespace tracebraid::perfetto {

struct Machine {
  std::uint32_t id = 0;
  std::string name;
};

/// Where everything goes in a merged trace.
struct Layout {
  explicit Layout(const Braid& braid);

  /// The machine of a trace. A Perfetto source has this one for packets without a machine id.
  [[nodiscard]] std::uint32_t machine_of(std::uint32_t source, std::uint32_t trace = 0) const {
    return machine_by_host[hosts.of(source, trace)];
  }
  /// For the further machines inside a Perfetto source. Call it before the head is written.
  std::uint32_t add_machine(std::string name);

  /// Makes room for times that are no events, and so lie outside the braid's extent.
  void include(Time time) {
    shift = std::max(shift, time < 0 ? 0 - static_cast<std::uint64_t>(time) : 0);
  }

  /// The output's timestamp, on all clocks but REALTIME. What lies before its zero gets 0.
  [[nodiscard]] std::uint64_t stamp(Time time) const {
    const auto shifted = Int128{time == no_time ? start : time} + shift;
    return static_cast<std::uint64_t>(std::max<Int128>(shifted, 0));
  }

  Machines hosts;
  std::vector<std::uint32_t> machine_by_host;
  std::vector<Machine> machines;  ///< Those of the selected sources. Machine 0 is first.

  Time start = 0;                 ///< Where events without a time go.
  std::uint64_t shift = 0;        ///< Perfetto drops negative times.
  std::uint64_t wall_offset = 0;  ///< What REALTIME reads when the other clocks read 0.

  /// The head of the file has this sequence id, converted events the next, and samples the rest.
  std::uint32_t own_sequence = 0x7B7B'0000;
  static constexpr std::uint32_t own_sequence_count = 1024;
  /// Converted events take their track uuids and flow ids from the 2^40 that begin here. The
  /// gaps of Perfetto sources have the tracks just below.
  std::uint64_t own_ids = 0x7B7B'7B00'0000'0000;
};

[[nodiscard]] inline bool is_perfetto(const Source& source) {
  return source.description.format == "perfetto";
}

}  // namespace tracebraid::perfetto
