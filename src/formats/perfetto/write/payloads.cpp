#include "formats/perfetto/write/payloads.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "formats/perfetto/read/packets/envelope.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using Change = Edit::Change;
using reader::clock_id::boottime;
using reader::clock_id::monotonic;
using reader::clock_id::monotonic_coarse;
using reader::clock_id::monotonic_raw;

constexpr std::string_view descriptions =
    "process_tree inode_file_map chrome_events trace_config ftrace_stats trace_stats "
    "synchronization_marker process_descriptor thread_descriptor system_info packages_list "
    "chrome_benchmark_metadata chrome_metadata track_descriptor module_symbols "
    "deobfuscation_mapping cpu_info service_event initial_display_state extension_descriptor "
    "ui_state translation_table android_game_intervention_list trace_uuid "
    "track_event_range_of_interest shell_handler_mappings protolog_viewer_config "
    "pixel_modem_token_database generic_kernel_task_rename_event generic_kernel_process_tree "
    "user_list trace_provenance trace_attributes android_aflags gpu_info interrupt_info "
    "recovered_trace_info source_file module_disassembly";

constexpr std::string_view samples =
    "ftrace_events clock_snapshot sys_stats process_stats track_event profile_packet battery "
    "android_log power_rails trigger perfetto_metatrace gpu_counter_event gpu_render_stage_event "
    "streaming_profile_packet heap_graph graphics_frame_event vulkan_memory_event gpu_log "
    "vulkan_api_event perf_sample smaps_packet gpu_mem_total_event memory_tracker_snapshot "
    "streaming_allocation streaming_free frame_timeline_event android_energy_estimation_breakdown "
    "android_camera_frame_event android_camera_session_stats statsd_atom android_system_property "
    "network_packet entity_state_residency network_packet_bundle surfaceflinger_layers_snapshot "
    "surfaceflinger_transactions etw_events shell_transition v8_js_code v8_internal_code "
    "v8_wasm_code v8_reg_exp_code v8_code_move protolog_message remote_clock_sync chrome_trigger "
    "pixel_modem_events winscope_extensions clone_snapshot_trigger bluetooth_trace_event "
    "kernel_wakelock_data app_wakelock_bundle generic_kernel_task_state_event "
    "generic_kernel_cpu_freq_event cpu_per_uid_data evdev_event generic_gpu_frequency_event "
    "art_process_metadata stack_sample";

/// A payload and one of its fields.
constexpr std::pair<std::uint32_t, std::uint32_t> definitions[] = {
    {37, 1},  // The strings, frames, stacks and mappings of old heap profiles.
    {37, 2},  {37, 3}, {37, 4}, {37, 7},  // A heap profile's number, which may not skip.
    {49, 10},                             // The strings of a metatrace.
    {52, 1},                              // GPU counters.
    {53, 7},                              // GPU queues and stages.
    {65, 1},                              // The names of Vulkan objects.
    {77, 1},                              // Consumers of energy.
};

/// Sorted by path. Track events, ftrace bundles, logs, streaming profiles and lists of items have
/// code of their own besides.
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
    {{49, 3}, Change::duration},               // Metatrace events and GPU stages.
    {{53, 2}, Change::duration},
    {{57, 1, 4}, Change::duration},  // Graphics buffers.
    {{59, 11, 11}, Change::id},      // Default tracks.
    {{59, 11, 31}, Change::id},
    {{59, 11, 45}, Change::id},
    {{59, 58}, Change::remove},  // The default clock.
    {{60, 1}, Change::id},       // A track, its process, its thread and its parent.
    {{60, 3, 7}},
    {{60, 4, 6}, Change::time, monotonic, 1000},
    {{60, 5}, Change::id},
    {{60, 8, 5}, Change::remove},               // Counters are written as totals.
    {{62, 3}},                                  // Vulkan memory.
    {{65, 2, 1}, Change::duration},             // Vulkan queues.
    {{74, 4}, Change::time, monotonic_coarse},  // Streaming allocations.
    {{78, 1}},                                  // The range that the viewer opens.
    {{78, 2}},
    {{80, 5}, Change::time, boottime},  // The stages of a camera frame.
    {{80, 6}, Change::time, boottime},
    {{80, 7}, Change::time, boottime},
    {{80, 8}, Change::time, boottime},
    {{80, 9}, Change::time, boottime},
    {{80, 14, 2}, Change::time, boottime},
    {{80, 14, 3}, Change::time, boottime},
    {{90, 1}, Change::time, 0, 1000},                 // The range of interest.
    {{91, 2, 5}, Change::time, boottime, 1'000'000},  // When a power state was last entered.
    {{92, 6}, Change::duration},                      // A burst of network packets.
    {{93, 1}, Change::time, boottime},                // SurfaceFlinger's layers and transactions.
    {{94, 1}, Change::time, boottime},
    {{94, 3, 5}, Change::time, monotonic},
    {{95, 2, 1}},                       // ETW events.
    {{96, 2}, Change::time, boottime},  // The stages of a window transition.
    {{96, 3}, Change::time, boottime},
    {{96, 4}, Change::time, boottime},
    {{96, 5}, Change::time, boottime},
    {{96, 6}, Change::time, boottime},
    {{96, 7}, Change::time, boottime},
    {{96, 8}, Change::time, boottime},
    {{96, 9}, Change::time, boottime},
    {{96, 17}, Change::time, boottime},
    {{112, 1, 1}, Change::time, boottime},  // Input methods.
    {{112, 2, 1}, Change::time, boottime},
    {{112, 3, 1}, Change::time, boottime},
    {{112, 5, 1, 2}, Change::time, monotonic},  // Motions and keys.
    {{112, 5, 1, 17}, Change::time, monotonic},
    {{112, 5, 2, 2}, Change::time, monotonic},
    {{112, 5, 2, 17}, Change::time, monotonic},
    {{112, 5, 3, 2}, Change::time, monotonic},
    {{112, 5, 3, 3}, Change::time, monotonic},
    {{112, 5, 4, 2}, Change::time, monotonic},
    {{112, 5, 4, 3}, Change::time, monotonic},
    {{112, 6, 1}, Change::time, boottime},   // The window manager.
    {{121, 2, 1}, Change::time, monotonic},  // evdev.
    {{131, 10}, Change::time, boottime},     // A Java heap dump.
};

/// Flows, and slices with an id that is not local to their process.
constexpr Edit edits_in_legacy_events[] = {
    {{6, 6}, Change::id}, {{6, 8}, Change::id}, {{6, 11}, Change::id}};

constexpr Edit edits_in_ftrace_events[] = {
    {{409, 4}, Change::time, monotonic},      // drm_vblank_event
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
  } else if (in.wire() == Wire::fixed64) {
    out.fixed64(in.field(), new_value(edit, in.value()));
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
  static const auto roles = [] {
    std::array<Role, 256> by_kind{Role::description};
    for (const auto& [names, role] :
         {std::pair(descriptions, Role::description), std::pair(samples, Role::sample)}) {
      const std::vector<std::string_view> listed = split(names, ' ');
      for (std::uint32_t number = 1; number < by_kind.size(); ++number) {
        if (std::ranges::find(listed, reader::payload_name(number)) != listed.end()) {
          by_kind[number] = role;
        }
      }
    }
    return by_kind;
  }();
  return kind < roles.size() ? roles[kind] : Role::unknown;
}

bool is_definition(std::uint32_t kind, std::uint32_t field) {
  return std::ranges::find(definitions, std::pair(kind, field)) != std::end(definitions);
}

std::span<const Edit> legacy_event_edits() { return edits_in_legacy_events; }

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
