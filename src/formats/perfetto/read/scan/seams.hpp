#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "formats/perfetto/read/state/walker.hpp"

// A trace has no header, so files that were joined with `cat` parse as one, though each counts its
// sequences, tracks and flows from the same numbers. A seam shows where the tracing service writes
// its head again, or where a track's uuid is given to another track. It is no seam if what follows
// still leans on what came before.

namespace tracebraid::perfetto::reader {

/// The part of the scan that finds where further traces begin inside a file.
class SeamFinder {
public:
  void end_file(std::uint64_t position);

  void take_clearing(const Packet& packet);
  /// Takes each packet that has no events. True if it gives a track's uuid to another track.
  [[nodiscard]] bool take_description(const Walker& walker);

  [[gnu::always_inline]] void take_track_event(const Walker& walker) {
    if (seams_.size() > seams_of_earlier_files_) [[unlikely]] {
      check_track_event(walker);
    }
  }

  /// The position of the first packet of each further trace.
  [[nodiscard]] const std::vector<std::uint64_t>& seams() const { return seams_; }

private:
  struct Described {
    std::uint64_t position = 0;
    std::size_t identity = 0;  // Its parent, and whether it is a counter, or which thread.
    std::size_t name = 0;
  };

  [[nodiscard]] std::uint64_t start_of_trace() const;
  void join_or_begin_head(std::uint64_t position);
  void take_service_head(const Packet& packet);
  bool take_track(const Walker& walker);
  void check_track_event(const Walker& walker);
  void keep_joined_from(std::uint64_t position);

  std::vector<std::uint64_t> seams_;
  std::size_t seams_of_earlier_files_ = 0;
  std::uint64_t start_of_file_ = 0;
  bool awaits_event_ = false;  // Only a descriptor speaks for the last seam.

  // The latest run of packets of the kinds that a trace begins with.
  std::uint64_t head_start_ = 0;
  std::uint64_t head_end_ = 0;

  bool is_from_service_ = false;
  std::unordered_map<const Sequence*, std::uint64_t> configs_;  // The position of the last.
  std::unordered_map<const Sequence*, std::size_t> trace_uuids_;
  std::unordered_map<const Sequence*, std::uint64_t> heads_of_clearings_;
  std::map<std::pair<std::uint32_t, std::uint64_t>, Described> tracks_;  // By recording and uuid.
};

/// Joined traces share their machine and its clocks, unless their snapshots tell of another boot.
void place_joined_traces(TraceIndex& index, Diagnostics& diagnostics);

}  // namespace tracebraid::perfetto::reader
