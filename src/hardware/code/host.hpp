#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hardware/capture/trace_buffer.hpp"
#include "hardware/code/context.hpp"
#include "model/time.hpp"
#include "program/program.hpp"

// A trace that an operating system records of itself, as Linux does in perf.data, comes with what a
// probe cannot know: the threads, their memory through time, and the system's own clock.

namespace tracebraid::coresight {

/// How the system makes nanoseconds of its counter.
struct CounterConversion {
  std::uint32_t multiplier = 1;
  unsigned shift = 0;
  std::int64_t zero = 0;
  /// A counter of fewer than 64 bits is taken to be within half a turn of `near`.
  unsigned bits = 64;
  std::uint64_t near = 0;

  /// Never falls as `ticks` grow within that turn.
  [[nodiscard]] std::uint64_t nanoseconds(std::uint64_t ticks) const;
  /// In nanoseconds, rounded up.
  [[nodiscard]] std::uint64_t tick() const { return (std::uint64_t{multiplier} >> shift) + 1; }
};

struct Host {
  /// A file that some process mapped. `Mapping::file` is its place in `files`.
  struct File {
    std::string path;
    std::shared_ptr<const Program> program;  ///< Null if it was not found.
  };

  std::shared_ptr<const Processes> processes;
  std::vector<File> files;

  /// That of the fragments' times. If it is of work, they give only an order.
  ClockIndex clock = no_clock;
  std::optional<std::uint64_t> trace_start;     ///< No unit traced before this.
  std::optional<CounterConversion> conversion;  ///< To `clock`.
};

/// Where a unit's trace has the id of the thread.
enum class ThreadIds : std::uint8_t {
  none,
  context_id,
  above_asid,  ///< In the context ID, above the 8 bits that a 32-bit core has for the ASID.
  vmid,        ///< A kernel at EL2 writes CONTEXTIDR_EL2, which is traced in the VMID's place.
};

/// A unit's place in its host.
struct Hosting {
  std::shared_ptr<const Host> host;
  std::int32_t cpu = unknown_id;
  ThreadIds thread_ids = ThreadIds::none;
  /// The recorder says that its timestamps are those of the system's counter.
  bool counts_with_host = false;
  /// Set once its timestamps are known to convert to the host's clock.
  std::optional<CounterConversion> conversion;

  /// Who runs in `context`, at some time in `share`.
  [[nodiscard]] Task task_at(const Context& context, const Share& share,
                             Processes::Instant now) const;
};

}  // namespace tracebraid::coresight
