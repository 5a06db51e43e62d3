#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/ctf/metadata/metadata.hpp"

// Some tracers keep an event's time among its fields, where CTF does not look for it.

namespace tracebraid::ctf {

/// Reads "FIELD[@UNIT]", such as "stamp.cycles@64MHz" or "uptime@ms". Throws UsageError.
[[nodiscard]] TimeField parse_time_field(std::string_view text);

/// The field of a tracer that is known to do so.
[[nodiscard]] std::optional<TimeField> known_time_field(const Metadata& metadata);

/// Whether any event of the stream has an integer at that place.
[[nodiscard]] bool has_time_field(const DataStreamClass& stream, const TimeField& field);

/// The names of the integers that could hold a time, each once.
[[nodiscard]] std::vector<std::string> integer_field_names(const Metadata& metadata);

}  // namespace tracebraid::ctf
