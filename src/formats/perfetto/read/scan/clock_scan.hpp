#pragma once

#include <set>
#include <string>

#include "formats/perfetto/read/packets/snapshot.hpp"
#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {

/// The part of the scan that gathers evidence on clocks and chooses the trace clock.
class ClockScan {
public:
  explicit ClockScan(TraceIndex& index) : index_(index) {}

  /// The packet has a time to convert. `names_clock`: its clock does not come from the envelope.
  void note_timestamp(const Packet& packet, bool names_clock) {
    if (packet.recording->first_timestamp == no_position || !trace_clock_is_fixed_) [[unlikely]] {
      note_first_timestamp(packet, names_clock);
    }
  }

  /// Returns why the snapshot is invalid, or nothing.
  [[nodiscard]] std::string take_snapshot(Walker& walker);
  void take_bundle(Walker& walker);
  void take_remote_sync(const Packet& packet);

  /// Returns what came too late for the timestamps before it.
  [[nodiscard]] Hindsight finish();

private:
  void note_first_timestamp(const Packet& packet, bool names_clock);
  void choose_clock(const Packet& packet, std::uint32_t id, bool is_stated);
  [[nodiscard]] std::string fault_of(const std::vector<SnapshotEntry>& entries, Walker& walker);

  TraceIndex& index_;
  Hindsight late_;
  std::optional<ClockKey> trace_clock_;
  bool trace_clock_is_fixed_ = false;
  std::set<std::uint32_t> with_stated_clock_;  // Recordings.
  std::uint64_t last_ftrace_time_ = 0;
};

}  // namespace tracebraid::perfetto::reader
