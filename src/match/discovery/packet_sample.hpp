#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// Fields that tell packets apart, but that a NAT may rewrite.
inline constexpr std::array<std::string_view, 3> rewritable_fields{"sport", "dport", "id"};

/// The packets of one kind between two addresses, as one capture sees them.
struct Traffic {
  std::string event;
  std::string source;
  std::string destination;
  std::string direction;          ///< "in" or "out", where the capture tells.
  std::vector<std::string> keys;  ///< What stays the same all along a packet's way.

  auto operator<=>(const Traffic&) const = default;
};

struct SampledPacket {
  Time time = 0;
  std::optional<std::uint64_t> ttl;
  std::array<std::optional<std::uint64_t>, rewritable_fields.size()> rewritable;
  bool is_repeated = false;  ///< It was sent again, so no sighting of it can be trusted.
};

/// A capture's packets by the hash of their keys. All captures keep the same hashes.
struct PacketSample {
  std::uint32_t source = 0;
  double tick = 0;  ///< In nanoseconds.
  std::map<std::uint64_t, std::map<Traffic, SampledPacket>> packets;
};

[[nodiscard]] bool is_capture(const Source& source);

/// One for each capture; none if there are fewer than two.
[[nodiscard]] std::vector<PacketSample> sample_packets(const Catalog& catalog, Workers& workers);

}  // namespace tracebraid::match
