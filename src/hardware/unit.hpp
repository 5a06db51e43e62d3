#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hardware/capture/trace_buffer.hpp"
#include "hardware/code/memory.hpp"
#include "hardware/protocol.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::coresight {

/// A trace unit that has data, with all that decoding its bytes needs.
struct Unit {
  std::string name;  ///< Of its stream: the core's, or else its own.
  TraceUnit settings;
  const Protocol* protocol = nullptr;
  UnitTraits traits;
  const TraceBuffer* buffer = nullptr;
  std::uint64_t size = 0;  ///< Its share of the buffer, in bytes.
  Memory memory;

  // Where an operating system recorded it.
  std::optional<Hosting> hosting;
  std::vector<Share> shares;
  bool is_timed_by_shares = false;  ///< It has no timestamps.

  /// What a timestamp's value is on the clock of its events.
  [[nodiscard]] std::uint64_t reading_of(std::uint64_t ticks) const {
    return hosting && hosting->conversion ? hosting->conversion->nanoseconds(ticks) : ticks;
  }

  /// A problem of this unit's trace.
  [[nodiscard]] Problem problem(Severity severity, std::string_view code, std::string_view cause,
                                std::string advice = {}) const {
    return {.severity = severity,
            .code = std::string(code),
            .file = buffer->name(),
            .cause = (name + ": ").append(cause),
            .advice = std::move(advice)};
  }
};

}  // namespace tracebraid::coresight
