#pragma once

#include <string_view>

/// An entry of a trace's environment, for events whose names and fields do not tell what they are.
namespace tracebraid::records {

inline constexpr std::string_view key = "records";

/// Each event is a change of the signal of that name, to the field `value`.
inline constexpr std::string_view signals = "signals";
/// Each event is a packet that passed one point of a network.
inline constexpr std::string_view packets = "packets";

}  // namespace tracebraid::records
