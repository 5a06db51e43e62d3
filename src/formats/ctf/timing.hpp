#pragma once

#include <span>
#include <string>

#include "formats/ctf/source.hpp"

namespace tracebraid::ctf {

inline constexpr std::string_view time_field_option = "time-field";

/// Lets the traces of the source `name` take their time from the field that the user has named. If
/// none was named and they have no time, it says which field might do. Throws UsageError.
void choose_time_field(std::span<TraceParts> traces, const std::string& name,
                       const ReadRequest& request);

}  // namespace tracebraid::ctf
