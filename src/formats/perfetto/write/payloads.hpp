#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "formats/perfetto/write/proto_writer.hpp"

// What a merge must know of each kind of payload.

namespace tracebraid::perfetto::relay {

enum class Role : std::uint8_t {
  unknown,      ///< It may hold times that are not converted. A window treats it as a sample.
  sample,       ///< Tells of one time, and goes with it.
  description,  ///< Holds for the whole trace, and stays in any window.
};

[[nodiscard]] Role role_of(std::uint32_t kind);

/// Whether this field of a sample defines what later ones refer to, and so stays when the rest
/// goes.
[[nodiscard]] bool is_definition(std::uint32_t kind, std::uint32_t field);

/// A change to a field somewhere inside a message.
struct Edit {
  enum class Change : std::uint8_t { time, duration, id, fixed_id, remove };

  std::array<std::uint32_t, 5> path{};  ///< Field numbers, the outermost first, and then zeros.
  Change change = Change::time;
  std::uint32_t clock_id = 0;  ///< 0 for the trace clock.
  std::uint64_t unit = 1;      ///< In nanoseconds.
};

/// The edits whose paths begin at this field of a TracePacket.
[[nodiscard]] std::span<const Edit> packet_edits(std::uint32_t field);
/// The same for a field of an FtraceEvent.
[[nodiscard]] std::span<const Edit> ftrace_edits(std::uint32_t field);
[[nodiscard]] std::span<const Edit> legacy_event_edits();

using EditValue = std::function<std::uint64_t(const Edit& edit, std::uint64_t value)>;

/// Writes the fields of `message`, which is `depth` steps along the paths of `edits`.
void write_edited(ProtoWriter& out, std::string_view message, std::span<const Edit> edits,
                  const EditValue& new_value, std::size_t depth = 1);

/// Writes all fields of `message` but those with this tag.
void write_without(ProtoWriter& out, std::string_view message, std::uint32_t tag);

}  // namespace tracebraid::perfetto::relay
