#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "program/processes.hpp"

namespace tracebraid::coresight {

enum class Security : std::uint8_t { unknown, secure, non_secure, realm, root };

/// Empty for `unknown`.
[[nodiscard]] constexpr std::string_view name_of(Security security) {
  constexpr std::string_view names[] = {"", "secure", "non-secure", "realm", "root"};
  return names[static_cast<unsigned>(security)];
}

/// Of a CPU, a process or a thread.
inline constexpr std::int32_t unknown_id = -1;

/// A thread of the system that recorded the trace, as it runs on one CPU.
struct Task {
  std::int32_t cpu = unknown_id;
  std::int32_t pid = unknown_id;
  std::int32_t tid = unknown_id;
  Processes::Layout layout;

  bool operator==(const Task&) const = default;
};

/// On whose behalf a core runs. What the trace has not said is unset.
struct Context {
  std::optional<std::uint32_t> vmid;
  std::optional<std::uint32_t> context_id;
  Security security = Security::unknown;
  std::optional<std::uint8_t> exception_level;  ///< Hyp mode is level 2.
  std::optional<Task> task;                     ///< Set by the Flow, and not by a protocol.

  [[nodiscard]] bool is_hyp() const { return exception_level == 2; }
  bool operator==(const Context&) const = default;
};

}  // namespace tracebraid::coresight
