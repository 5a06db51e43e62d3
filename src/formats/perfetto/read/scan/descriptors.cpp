#include "formats/perfetto/read/scan/descriptors.hpp"

#include <algorithm>

namespace tracebraid::perfetto::reader {
namespace {

void add_thread(Recording& recording, std::uint64_t tid, std::uint64_t pid) {
  const auto [entry, is_new] = recording.pid_by_tid.try_emplace(static_cast<std::uint32_t>(tid),
                                                                static_cast<std::uint32_t>(pid));
  if (!is_new && entry->second != pid) {
    entry->second = 0;
  }
}

void take_track(std::string_view descriptor, std::uint64_t position, Recording& recording,
                NamePool& names) {
  Track& track = recording.tracks[value_in(descriptor, tag::track::uuid)];
  const auto name_it = [&](std::string_view name) {
    track.name = name.empty() ? track.name : names.intern(name);
  };
  for (ProtoReader in(descriptor); in.next();) {
    switch (in.tag()) {
      case tag::track::parent_uuid: track.parent = in.value(); break;
      case tag::track::name:
      case tag::track::static_name:
      case tag::track::atrace_name: name_it(in.bytes()); break;
      case tag::track::process:
        track.pid = static_cast<std::int32_t>(value_in(in.bytes(), tag::process::pid));
        name_it(bytes_in(in.bytes(), tag::process::name));
        break;
      case tag::track::thread:
        track.pid = static_cast<std::int32_t>(value_in(in.bytes(), tag::thread::pid));
        track.tid = static_cast<std::int64_t>(value_in(in.bytes(), tag::thread::tid));
        name_it(bytes_in(in.bytes(), tag::thread::name));
        break;
      case tag::track::counter: {
        const std::uint64_t multiplier = value_in(in.bytes(), tag::counter::unit_multiplier);
        track.multiplier = multiplier == 0 ? 1 : static_cast<std::int64_t>(multiplier);
        if (value_in(in.bytes(), tag::counter::is_incremental) != 0) {
          track.incremental_from = std::min(track.incremental_from, position);
        }
        const std::uint64_t type = value_in(in.bytes(), tag::counter::type);
        if (track.name == nullptr && (type == 1 || type == 2)) {
          name_it(type == 1 ? "thread_time" : "thread_instruction_count");
        }
        break;
      }
      default: break;
    }
  }
}

void take_process_tree(std::string_view tree, Recording& recording) {
  constexpr Tag process = bytes_tag(1);
  constexpr Tag thread = bytes_tag(2);
  constexpr Tag id = varint_tag(1);
  constexpr Tag thread_group = varint_tag(3);
  for (ProtoReader in(tree); in.next();) {
    if (in.tag() == process || in.tag() == thread) {
      add_thread(recording, value_in(in.bytes(), id),
                 value_in(in.bytes(), in.tag() == thread ? thread_group : id));
    }
  }
}

void take_system_info(std::string_view info, Recording& recording) {
  constexpr Tag utsname = bytes_tag(1);
  const auto set = [&](std::string_view key, std::string_view value) {
    if (!value.empty()) {
      std::erase_if(recording.environment, [&](const auto& entry) { return entry.first == key; });
      recording.environment.emplace_back(std::string(key), std::string(value));
    }
  };
  const std::string_view system = bytes_in(info, utsname);
  set("sysname", bytes_in(system, bytes_tag(1)));
  set("kernel_version", bytes_in(system, bytes_tag(2)));
  set("kernel_release", bytes_in(system, bytes_tag(3)));
  set("architecture", bytes_in(system, bytes_tag(4)));
  set("android_build", bytes_in(info, bytes_tag(2)));
  if (const std::string_view name = bytes_in(info, bytes_tag(17)); !name.empty()) {
    recording.machine_name = name;
  }
}

}  // namespace

void take_description(const Packet& packet, TraceIndex& index) {
  Recording& recording = index.recordings[packet.sequence->recording];
  const std::string_view bytes = packet.envelope->payload;
  switch (packet.envelope->kind) {
    case payload::track_descriptor:
      take_track(bytes, packet.position, recording, index.names);
      break;
    case payload::process_tree: take_process_tree(bytes, recording); break;
    case payload::system_info: take_system_info(bytes, recording); break;
    default: break;
  }
}

void take_ftrace_descriptors(std::string_view bundle, Recording& recording) {
  constexpr Tag kind = varint_tag(1);
  constexpr Tag descriptor = bytes_tag(2);
  for (ProtoReader in(bundle); in.next();) {
    if (in.tag() == tag::bundle::descriptor) {
      recording.ftrace_layouts.try_emplace(
          static_cast<std::uint32_t>(value_in(in.bytes(), kind)),
          described_ftrace_layout(bytes_in(in.bytes(), descriptor)));
    }
  }
}

}  // namespace tracebraid::perfetto::reader
