#pragma once

#include <cstdint>

#include "formats/perfetto/read/packets/proto_reader.hpp"

// The numbers of Perfetto's schema that more than one file needs.

namespace tracebraid::perfetto::reader {

/// The field of a TracePacket that holds its payload.
namespace payload {
inline constexpr std::uint32_t ftrace = 1;
inline constexpr std::uint32_t process_tree = 2;
inline constexpr std::uint32_t chrome_events = 5;
inline constexpr std::uint32_t clock_snapshot = 6;
inline constexpr std::uint32_t system_stats = 7;
inline constexpr std::uint32_t process_stats = 9;
inline constexpr std::uint32_t track_event = 11;
inline constexpr std::uint32_t trace_config = 33;
inline constexpr std::uint32_t synchronization_marker = 36;
inline constexpr std::uint32_t battery = 38;
inline constexpr std::uint32_t android_log = 39;
inline constexpr std::uint32_t power_rails = 40;
inline constexpr std::uint32_t process_descriptor = 43;
inline constexpr std::uint32_t thread_descriptor = 44;
inline constexpr std::uint32_t system_info = 45;
inline constexpr std::uint32_t trigger = 46;
inline constexpr std::uint32_t deflate = 50;
inline constexpr std::uint32_t chrome_metadata = 51;
inline constexpr std::uint32_t gpu_counters = 52;
inline constexpr std::uint32_t gpu_stage = 53;
inline constexpr std::uint32_t streaming_profile = 54;
inline constexpr std::uint32_t track_descriptor = 60;
inline constexpr std::uint32_t perf_sample = 66;
inline constexpr std::uint32_t service_event = 69;
inline constexpr std::uint32_t display_state = 70;
inline constexpr std::uint32_t gpu_memory = 71;
inline constexpr std::uint32_t frame_timeline = 76;
inline constexpr std::uint32_t energy = 77;
inline constexpr std::uint32_t statsd_atoms = 84;
inline constexpr std::uint32_t trace_uuid = 89;
inline constexpr std::uint32_t residency = 91;
inline constexpr std::uint32_t network_packets = 92;
inline constexpr std::uint32_t etw_events = 95;
inline constexpr std::uint32_t remote_clock_sync = 107;
inline constexpr std::uint32_t modem_events = 110;
inline constexpr std::uint32_t kernel_wakelocks = 115;
inline constexpr std::uint32_t app_wakelocks = 116;
inline constexpr std::uint32_t generic_cpu_frequency = 118;
inline constexpr std::uint32_t cpu_per_uid = 119;
inline constexpr std::uint32_t generic_rename = 120;
inline constexpr std::uint32_t generic_process_tree = 122;
inline constexpr std::uint32_t generic_gpu_frequency = 129;
inline constexpr std::uint32_t zstd = 133;
}  // namespace payload

namespace clock_id {
inline constexpr std::uint32_t realtime = 1;
inline constexpr std::uint32_t realtime_coarse = 2;
inline constexpr std::uint32_t monotonic = 3;
inline constexpr std::uint32_t monotonic_coarse = 4;
inline constexpr std::uint32_t monotonic_raw = 5;
inline constexpr std::uint32_t boottime = 6;
inline constexpr std::uint32_t tsc = 9;
inline constexpr std::uint32_t trace_file = 11;
inline constexpr std::uint32_t first_private = 64;  ///< Each sequence has its own.
inline constexpr std::uint32_t first_global = 128;
}  // namespace clock_id

namespace tag {

/// TracePacket, around its payload.
namespace packet {
inline constexpr Tag trusted_uid = varint_tag(3);
inline constexpr Tag timestamp = varint_tag(8);
inline constexpr Tag sequence_id = varint_tag(10);
inline constexpr Tag interned_data = bytes_tag(12);
inline constexpr Tag sequence_flags = varint_tag(13);
inline constexpr Tag state_cleared = varint_tag(41);
inline constexpr Tag previous_packet_dropped = varint_tag(42);
inline constexpr Tag clock_id = varint_tag(58);
inline constexpr Tag defaults = bytes_tag(59);
inline constexpr Tag trusted_pid = varint_tag(79);
inline constexpr Tag first_on_sequence = varint_tag(87);
inline constexpr Tag machine_id = varint_tag(98);
}  // namespace packet

/// TracePacketDefaults. Its track_event has the tags of a TrackEvent.
namespace defaults {
inline constexpr Tag track_event = bytes_tag(11);
inline constexpr Tag perf_sample = bytes_tag(12);
inline constexpr Tag clock_id = varint_tag(58);
}  // namespace defaults

/// ClockSnapshot, and each of its clocks.
namespace snapshot {
inline constexpr Tag clock = bytes_tag(1);
inline constexpr Tag primary_clock = varint_tag(2);
inline constexpr Tag clock_id = varint_tag(1);
inline constexpr Tag reading = varint_tag(2);
inline constexpr Tag is_incremental = varint_tag(3);
inline constexpr Tag unit = varint_tag(4);
}  // namespace snapshot

/// RemoteClockSync, and each of its rounds.
namespace clock_sync {
inline constexpr Tag round = bytes_tag(1);
inline constexpr Tag client = bytes_tag(2);
inline constexpr Tag host = bytes_tag(3);
}  // namespace clock_sync

/// TrackDescriptor.
namespace track {
inline constexpr Tag uuid = varint_tag(1);
inline constexpr Tag name = bytes_tag(2);
inline constexpr Tag process = bytes_tag(3);
inline constexpr Tag thread = bytes_tag(4);
inline constexpr Tag parent_uuid = varint_tag(5);
inline constexpr Tag counter = bytes_tag(8);
inline constexpr Tag static_name = bytes_tag(10);
inline constexpr Tag atrace_name = bytes_tag(13);
}  // namespace track

/// ProcessDescriptor.
namespace process {
inline constexpr Tag pid = varint_tag(1);
inline constexpr Tag name = bytes_tag(6);
}  // namespace process

/// ThreadDescriptor.
namespace thread {
inline constexpr Tag pid = varint_tag(1);
inline constexpr Tag tid = varint_tag(2);
inline constexpr Tag name = bytes_tag(5);
inline constexpr Tag time_us = varint_tag(6);
inline constexpr Tag thread_time_us = varint_tag(7);
inline constexpr Tag instructions = varint_tag(8);
}  // namespace thread

/// CounterDescriptor.
namespace counter {
inline constexpr Tag type = varint_tag(1);
inline constexpr Tag unit_multiplier = varint_tag(4);
inline constexpr Tag is_incremental = varint_tag(5);
}  // namespace counter

/// TrackEvent.
namespace event {
inline constexpr Tag time_delta_us = varint_tag(1);
inline constexpr Tag thread_time_delta_us = varint_tag(2);
inline constexpr Tag category_iid = varint_tag(3);
inline constexpr Tag annotation = bytes_tag(4);
inline constexpr Tag task_execution = bytes_tag(5);
inline constexpr Tag legacy = bytes_tag(6);
inline constexpr Tag instructions_delta = varint_tag(8);
inline constexpr Tag type = varint_tag(9);
inline constexpr Tag name_iid = varint_tag(10);
inline constexpr Tag track_uuid = varint_tag(11);
inline constexpr Tag extra_value = varint_tag(12);
inline constexpr Tag time_us = varint_tag(16);
inline constexpr Tag thread_time_us = varint_tag(17);
inline constexpr Tag instructions = varint_tag(20);
inline constexpr Tag log_message = bytes_tag(21);
inline constexpr Tag category = bytes_tag(22);
inline constexpr Tag name = bytes_tag(23);
inline constexpr Tag value = varint_tag(30);
inline constexpr Tag extra_uuid = varint_tag(31);
inline constexpr Tag source_location = bytes_tag(33);
inline constexpr Tag source_location_iid = varint_tag(34);
inline constexpr Tag old_flow_id = varint_tag(36);
inline constexpr Tag old_terminating_flow_id = varint_tag(42);
inline constexpr Tag real_value = fixed64_tag(44);
inline constexpr Tag extra_real_uuid = varint_tag(45);
inline constexpr Tag extra_real_value = fixed64_tag(46);
inline constexpr Tag flow_id = fixed64_tag(47);
inline constexpr Tag terminating_flow_id = fixed64_tag(48);
inline constexpr Tag correlation_id = varint_tag(52);
}  // namespace event

/// TrackEvent.LegacyEvent.
namespace legacy {
inline constexpr Tag name_iid = varint_tag(1);
inline constexpr Tag phase = varint_tag(2);
inline constexpr Tag duration_us = varint_tag(3);
inline constexpr Tag unscoped_id = varint_tag(6);
inline constexpr Tag id_scope = bytes_tag(7);
inline constexpr Tag bind_id = varint_tag(8);
inline constexpr Tag local_id = varint_tag(10);
inline constexpr Tag global_id = varint_tag(11);
inline constexpr Tag binds_to_enclosing = varint_tag(12);
inline constexpr Tag flow_direction = varint_tag(13);
inline constexpr Tag instant_scope = varint_tag(14);
inline constexpr Tag pid = varint_tag(18);
inline constexpr Tag tid = varint_tag(19);
}  // namespace legacy

/// DebugAnnotation.
namespace annotation {
inline constexpr Tag name_iid = varint_tag(1);
inline constexpr Tag boolean = varint_tag(2);
inline constexpr Tag unsigned_integer = varint_tag(3);
inline constexpr Tag signed_integer = varint_tag(4);
inline constexpr Tag real = fixed64_tag(5);
inline constexpr Tag text = bytes_tag(6);
inline constexpr Tag pointer = varint_tag(7);
inline constexpr Tag nested = bytes_tag(8);
inline constexpr Tag json = bytes_tag(9);
inline constexpr Tag name = bytes_tag(10);
inline constexpr Tag entry = bytes_tag(11);
inline constexpr Tag item = bytes_tag(12);
inline constexpr Tag proto = bytes_tag(14);
inline constexpr Tag text_iid = varint_tag(17);
}  // namespace annotation

/// FtraceEventBundle.
namespace bundle {
inline constexpr Tag cpu = varint_tag(1);
inline constexpr Tag event = bytes_tag(2);
inline constexpr Tag lost_events = varint_tag(3);
inline constexpr Tag compact = bytes_tag(4);
inline constexpr Tag clock = varint_tag(5);
inline constexpr Tag ftrace_time = varint_tag(6);
inline constexpr Tag boot_time = varint_tag(7);
inline constexpr Tag error = bytes_tag(8);
inline constexpr Tag last_read_time = varint_tag(9);
inline constexpr Tag previous_end_time = varint_tag(10);
inline constexpr Tag descriptor = bytes_tag(11);
}  // namespace bundle

/// FtraceEvent, around its payload.
namespace ftrace {
inline constexpr Tag timestamp = varint_tag(1);
inline constexpr Tag tid = varint_tag(2);
}  // namespace ftrace

/// AndroidLogPacket, and each of its lines.
namespace log {
inline constexpr Tag line = bytes_tag(1);
inline constexpr Tag buffer = varint_tag(1);
inline constexpr Tag pid = varint_tag(2);
inline constexpr Tag tid = varint_tag(3);
inline constexpr Tag uid = varint_tag(4);
inline constexpr Tag timestamp = varint_tag(5);
inline constexpr Tag label = bytes_tag(6);
inline constexpr Tag priority = varint_tag(7);
inline constexpr Tag message = bytes_tag(8);
inline constexpr Tag argument = bytes_tag(9);
}  // namespace log

}  // namespace tag
}  // namespace tracebraid::perfetto::reader
