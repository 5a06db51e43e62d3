#pragma once

#include <string_view>

namespace tracebraid::signals {

/// A trace whose environment has this entry records signals: each of its events is a change of the
/// signal of that name, to the field `value`.
inline constexpr std::string_view key = "records";
inline constexpr std::string_view value = "signals";

}  // namespace tracebraid::signals
