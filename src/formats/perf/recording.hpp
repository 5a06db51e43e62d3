#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/temporary.hpp"
#include "formats/perf/etm/aux_log.hpp"
#include "formats/perf/file/header.hpp"
#include "formats/perf/process_log.hpp"

namespace tracebraid::perf {

/// The lowest and the highest of some times.
struct TimeRange {
  std::uint64_t first = ~std::uint64_t{0};
  std::uint64_t last = 0;

  [[nodiscard]] bool empty() const { return first > last; }
  void add(std::uint64_t time) {
    first = std::min(first, time);
    last = std::max(last, time);
  }
};

/// Whole records that follow each other, and then perhaps bytes that are none.
struct RecordBlock {
  std::uint32_t range = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  TimeRange times;
  bool has_initial = false;  ///< Records of time 0.
  bool has_untimed = false;
  /// How many the scan knew of. A stream's later ones would give its records times that it never
  /// saw.
  std::size_t attributes = 0;

  std::string_view loss;  ///< Why events are missing after it, if any are.
  std::uint64_t lost_bytes = 0;
  std::uint64_t time_before = 0;  ///< The latest in the block before, for one without any.
};

/// What one pass over the records of a recording finds.
struct Recording {
  /// `files[0]` has the header. The others are the further files of a folder.
  Recording(const std::vector<InputFile>& files, Diagnostics& diagnostics);

  /// Call it whenever the header may have got more of them, as a pipe's does.
  void take_new_attributes();

  /// Where a record stands among the changes to processes. In a recording without any times that
  /// is its place in the file, and otherwise `fallback` serves a record without one.
  [[nodiscard]] Processes::Instant instant_of(const Stamp& stamp, std::uint32_t range,
                                              std::uint64_t offset,
                                              Processes::Instant fallback) const {
    constexpr unsigned offset_bits = 48;
    return stamp.time.value_or(has_timed_events ? fallback
                                                : (std::uint64_t{range} << offset_bits) + offset);
  }

  Header header;
  std::vector<RecordRange> ranges;  ///< The first is in `files[0]`.
  std::vector<RecordBlock> blocks;
  TimeRange times;  ///< Of all records but the initial ones.
  std::set<std::int32_t> cpus;
  std::vector<std::uint64_t> samples;  ///< How many there are of each attribute.
  std::uint64_t lost_records = 0;
  bool has_switches_without_cpu = false;

  ProcessLog process_log;
  std::shared_ptr<const Processes> processes;
  AuxLog aux;

  std::optional<TemporaryFolder> scratch;  ///< For what is unpacked.
  bool has_timed_events = false;
};

}  // namespace tracebraid::perf
