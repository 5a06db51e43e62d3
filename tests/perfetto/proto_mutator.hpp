#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace tracebraid::testing {

/// Changes a few fields of a protobuf message, at any depth, and mends the lengths around them. A
/// change of mere bytes nearly always breaks a length, and so never gets past the framing.
/// Fields may be taken from `donor`. Returns nothing if `message` is not well formed.
[[nodiscard]] std::optional<std::string> mutate_proto(std::string_view message,
                                                      std::string_view donor, std::uint32_t seed);

}  // namespace tracebraid::testing
