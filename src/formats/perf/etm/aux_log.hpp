#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf/file/attribute.hpp"
#include "formats/perf/file/side_band.hpp"
#include "hardware/code/host.hpp"

namespace tracebraid::perf {

/// What the records say of the AUX area, the ring buffers into which hardware writes its trace.
/// There is one ring for each CPU, or else for each thread.
struct AuxLog {
  /// A stretch of a ring that perf has copied into the file.
  struct Copy {
    std::int32_t cpu = Stamp::unknown;
    std::int32_t tid = Stamp::unknown;
    std::uint64_t offset = 0;  ///< In the ring, counted from its start without wrapping.
    std::uint64_t size = 0;
    std::uint64_t file_offset = 0;
  };

  /// A stretch that the kernel has announced.
  struct Written {
    AuxRecord record;
    Stamp stamp;
    Processes::Instant instant = 0;
  };

  std::uint32_t kind = 0;           ///< Of the trace, as AUXTRACE_INFO numbers them.
  std::vector<std::uint64_t> info;  ///< What that record goes on with.
  std::vector<Copy> copies;
  std::vector<Written> written;
  std::vector<Stamp> starts;
  std::map<std::int32_t, std::uint64_t> hardware_ids;      ///< By CPU.
  std::optional<coresight::CounterConversion> conversion;  ///< To perf's default clock.

  /// A record of perf's own, with the place of what is attached to it.
  void add(const Record& record, std::uint64_t attached_offset, std::uint64_t attached_size);
  /// A record of the kernel's.
  void add(RecordType type, StampedRecord record, Processes::Instant instant);

  [[nodiscard]] bool is_coresight() const;
  /// "Intel PT".
  [[nodiscard]] std::string kind_name() const;
};

}  // namespace tracebraid::perf
