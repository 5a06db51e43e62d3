#pragma once

#include <cstdint>
#include <string>

namespace tracebraid::coresight::etm4 {

/// What the registers say of how to read a stream.
struct Config {
  static constexpr std::uint32_t deepest_speculation = 4096;

  bool is_ete = false;
  bool is_m_profile = false;
  bool has_q = false;
  bool traces_conditions = false;
  bool cycle_counts_commit = false;
  bool transaction_start_is_p0 = false;
  std::uint8_t vmid_bytes = 0;
  std::uint8_t context_id_bytes = 0;
  /// With more uncommitted P0 elements than this, the oldest is committed with no packet.
  std::uint32_t max_speculation = 0;

  bool operator==(const Config&) const = default;
};

[[nodiscard]] std::string exception_name(const Config& config, std::uint32_t type);

}  // namespace tracebraid::coresight::etm4
