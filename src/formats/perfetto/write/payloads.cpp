#include "formats/perfetto/write/payloads.hpp"

#include <algorithm>

#include "formats/perfetto/read/packets/schema.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using Change = Edit::Change;
using reader::clock_id::boottime;
using reader::clock_id::monotonic;
using reader::clock_id::monotonic_coarse;
using reader::clock_id::monotonic_raw;

// `payload_name` has the names of these.
constexpr std::uint32_t descriptions[] = {
    0,  2,  4,  5,  33, 34, 35, 36,  43,  44,  45,  47,  48,  51,  60,  61,  64,  67,  69, 70,
    72, 78, 82, 83, 89, 90, 97, 105, 111, 120, 122, 123, 124, 126, 127, 128, 130, 139, 140};
constexpr std::uint32_t samples[] = {1,   6,   7,   9,   11,  37,  38,  39,  40,  46,  49,  52,
                                     53,  54,  56,  57,  62,  63,  65,  66,  68,  71,  73,  74,
                                     76,  77,  84,  86,  88,  91,  92,  95,  99,  100, 101, 102,
                                     103, 104, 107, 109, 110, 113, 115, 117, 118, 119, 129};

/// Sorted by path. Track events, ftrace bundles, logs, streaming profiles and power rails have code
/// of their own besides.
constexpr Edit edits_in_packets[] = {
    {{2, 1, 7}, Change::time, boottime},         // When a process started.
    {{2, 3}, Change::time, boottime},            // When the reading of /proc ended.
    {{5, 1, 2}, Change::time, monotonic, 1000},  // A Chrome event of the oldest form.
    {{7, 9}, Change::time, boottime},            // When the reading of /proc ended.
    {{9, 2}, Change::time, boottime},            // The same.
    {{11, 11}, Change::id},                      // Tracks and flows of a track event.
    {{11, 31}, Change::id},
    {{11, 36}, Change::id},
    {{11, 42}, Change::id},
    {{11, 45}, Change::id},
    {{11, 47}, Change::fixed_id},
    {{11, 48}, Change::fixed_id},
    {{37, 5, 9}, Change::time, monotonic_coarse},  // Heap dumps.
    {{37, 5, 15}, Change::time, monotonic_coarse},
    {{43, 7}},                                 // When a process started.
    {{44, 6}, Change::time, monotonic, 1000},  // A thread's reference time.
    {{45, 17}, Change::remove},                // The head of the file names the machine.
    {{59, 11, 11}, Change::id},                // Default tracks.
    {{59, 11, 31}, Change::id},
    {{59, 11, 45}, Change::id},
    {{59, 58}, Change::remove},  // The default clock.
    {{60, 1}, Change::id},       // A track, its process, its thread and its parent.
    {{60, 3, 7}},
    {{60, 4, 6}, Change::time, monotonic, 1000},
    {{60, 5}, Change::id},
    {{60, 8, 5}, Change::remove},               // Counters are written as totals.
    {{62, 3}},                                  // Vulkan memory.
    {{74, 4}, Change::time, monotonic_coarse},  // Streaming allocations.
    {{78, 1}},                                  // The range that the viewer opens.
    {{78, 2}},
    {{84, 2}},                          // statsd atoms.
    {{90, 1}, Change::time, 0, 1000},   // The range of interest.
    {{95, 2, 1}},                       // ETW events.
    {{110, 2}, Change::time, boottime}  // Modem events.
};

constexpr Edit edits_in_ftrace_events[] = {
    {{488, 3}, Change::time, monotonic_raw},  // gpu_work_period
    {{488, 4}, Change::time, monotonic_raw},
    {{506, 11}},  // Times by which vendors' events are placed.
    {{543, 3}},
    {{596, 1}},
    {{600, 1}},
};

std::span<const Edit> edits_at(std::span<const Edit> edits, std::size_t depth,
                               std::uint32_t field) {
  const auto first = std::partition_point(
      edits.begin(), edits.end(), [&](const Edit& edit) { return edit.path[depth] < field; });
  return {first, std::find_if(first, edits.end(),
                              [&](const Edit& edit) { return edit.path[depth] != field; })};
}

void write_edited_values(ProtoWriter& out, const reader::ProtoReader& in, const Edit& edit,
                         const EditValue& new_value) {
  using reader::Wire;
  if (edit.change == Change::fixed_id) {
    in.for_each_value(Wire::fixed64,
                      [&](std::uint64_t id) { out.fixed64(in.field(), new_value(edit, id)); });
  } else if (in.wire() == Wire::varint) {
    out.number(in.field(), new_value(edit, in.value()));
  } else if (in.wire() == Wire::bytes) {
    out.message(in.field(), [&] {
      in.for_each_value(Wire::varint,
                        [&](std::uint64_t value) { out.packed_item(new_value(edit, value)); });
    });
  }
}

}  // namespace

Role role_of(std::uint32_t kind) {
  if (std::ranges::binary_search(descriptions, kind)) {
    return Role::description;
  }
  return std::ranges::binary_search(samples, kind) ? Role::sample : Role::unknown;
}

std::span<const Edit> packet_edits(std::uint32_t field) {
  return edits_at(edits_in_packets, 0, field);
}

std::span<const Edit> ftrace_edits(std::uint32_t field) {
  return field < edits_in_ftrace_events[0].path[0] ? std::span<const Edit>()
                                                   : edits_at(edits_in_ftrace_events, 0, field);
}

void write_edited(ProtoWriter& out, std::string_view message, std::span<const Edit> edits,
                  const EditValue& new_value, std::size_t depth) {
  if (edits.empty()) {
    out.raw(message);
    return;
  }
  for (reader::ProtoReader in(message); in.next();) {
    const std::span<const Edit> here = edits_at(edits, depth, in.field());
    const bool goes_deeper = !here.empty() && here[0].path[depth + 1] != 0;
    if (here.empty() || (goes_deeper && in.wire() != reader::Wire::bytes)) {
      out.raw(in.raw());
    } else if (goes_deeper) {
      out.message(in.field(), [&] { write_edited(out, in.bytes(), here, new_value, depth + 1); });
    } else if (here[0].change != Change::remove) {
      write_edited_values(out, in, here[0], new_value);
    }
  }
}

void write_without(ProtoWriter& out, std::string_view message, std::uint32_t tag) {
  for (reader::ProtoReader in(message); in.next();) {
    out.raw(in.tag() == tag ? "" : in.raw());
  }
}

}  // namespace tracebraid::perfetto::relay
