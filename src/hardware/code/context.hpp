#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tracebraid::coresight {

enum class Security : std::uint8_t { unknown, secure, non_secure, realm, root };

/// Empty for `unknown`.
[[nodiscard]] constexpr std::string_view name_of(Security security) {
  constexpr std::string_view names[] = {"", "secure", "non-secure", "realm", "root"};
  return names[static_cast<unsigned>(security)];
}

/// On whose behalf a core runs. What the trace has not said is unset.
struct Context {
  std::optional<std::uint32_t> vmid;
  std::optional<std::uint32_t> context_id;
  Security security = Security::unknown;
  std::optional<std::uint8_t> exception_level;  ///< Hyp mode is level 2.

  [[nodiscard]] bool is_hyp() const { return exception_level == 2; }
  bool operator==(const Context&) const = default;
};

}  // namespace tracebraid::coresight
