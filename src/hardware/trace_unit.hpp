#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace tracebraid::coresight {

/// A trace source as a snapshot or the user describes it.
struct TraceUnit {
  std::string name;       ///< "PTM_0".
  std::string type;       ///< In lower case: "pft1.1", "etm4", "itm".
  std::string core;       ///< The name of the core that it traces; empty if there is none.
  std::string core_type;  ///< In lower case: "cortex-a15". It may be empty or unheard of.
  /// By name in lower case, without what follows in brackets: "etmcr".
  std::map<std::string, std::uint64_t, std::less<>> registers;

  [[nodiscard]] std::optional<std::uint64_t> find(std::string_view register_name) const {
    const auto entry = registers.find(register_name);
    return entry == registers.end() ? std::nullopt : std::optional(entry->second);
  }

  [[nodiscard]] bool is_m_profile() const {
    return core_type.starts_with("cortex-m") ||
           (core_type.starts_with("armv") && core_type.find("-m") != std::string::npos);
  }
};

}  // namespace tracebraid::coresight
