#include "formats/perfetto/read/scan/seams.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// Within one boot, only a step of the wall clock moves the time of day at which BOOTTIME read 0.
constexpr Int128 same_boot_tolerance_ns = 1'000'000'000;

bool may_begin_a_trace(std::uint32_t kind) {
  constexpr std::uint32_t kinds[] = {0,
                                     payload::clock_snapshot,
                                     payload::trace_config,
                                     payload::synchronization_marker,
                                     payload::process_descriptor,
                                     payload::thread_descriptor,
                                     payload::system_info,
                                     payload::track_descriptor,
                                     payload::trace_uuid};
  return std::ranges::find(kinds, kind) != std::end(kinds);
}

std::size_t hash_of(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

/// When each recording's machine booted, by its wall clock.
std::vector<std::optional<Int128>> boot_times(const TraceIndex& index) {
  std::vector<std::optional<Int128>> times(index.recordings.size());
  for (const ClockLink& link : index.links) {
    const auto reading_of = [&](std::uint32_t id) {
      return std::ranges::find(link.readings, id, [&](const ClockReading& reading) {
        return index.clocks[reading.clock].key.id;
      });
    };
    const auto wall = reading_of(clock_id::realtime);
    const auto boot = reading_of(clock_id::boottime);
    if (wall != link.readings.end() && boot != link.readings.end()) {
      times[index.clocks[boot->clock].key.recording] =
          Int128{ticks(wall->reading)} - ticks(boot->reading);
    }
  }
  return times;
}

}  // namespace

void SeamFinder::end_file(std::uint64_t position) {
  if (std::exchange(awaits_event_, false)) {
    seams_.pop_back();
  }
  seams_of_earlier_files_ = seams_.size();
  start_of_file_ = head_start_ = head_end_ = position;
  is_from_service_ = false;
}

std::uint64_t SeamFinder::start_of_trace() const {
  return seams_.size() > seams_of_earlier_files_ ? seams_.back() : start_of_file_;
}

void SeamFinder::join_or_begin_head(std::uint64_t position) {
  if (position > head_end_) {
    head_start_ = head_end_ = position;
  }
}

void SeamFinder::take_clearing(const Packet& packet) {
  join_or_begin_head(packet.position);
  heads_of_clearings_[packet.sequence] = head_start_;
}

bool SeamFinder::take_description(const Walker& walker) {
  const Packet& packet = walker.packet();
  const std::uint32_t kind = packet.envelope->kind;
  if (may_begin_a_trace(kind)) {
    join_or_begin_head(packet.position);
    head_end_ = packet.position + 1;
  }
  if (kind == payload::trace_config || kind == payload::trace_uuid) {
    take_service_head(packet);
  }
  return kind == payload::track_descriptor && !packet.lacks_state && take_track(walker);
}

/// The service writes its configuration once. It may repeat the trace's uuid.
void SeamFinder::take_service_head(const Packet& packet) {
  is_from_service_ = true;
  std::uint64_t seam = head_start_;
  bool begins_again = false;
  if (packet.envelope->kind == payload::trace_config) {
    const auto [last, is_first] = configs_.try_emplace(packet.sequence, packet.position);
    begins_again = !is_first && last->second >= start_of_trace();
    seam = std::max(seam, std::exchange(last->second, packet.position) + 1);
  } else {
    const std::size_t uuid = hash_of(packet.envelope->payload);
    begins_again =
        std::exchange(trace_uuids_.try_emplace(packet.sequence, uuid).first->second, uuid) != uuid;
  }
  if (begins_again && seam > start_of_trace()) {
    seams_.push_back(seam);
    awaits_event_ = false;
  }
}

bool SeamFinder::take_track(const Walker& walker) {
  const Packet& packet = walker.packet();
  Described track{packet.position};
  std::uint64_t uuid = 0;
  for (ProtoReader in(packet.envelope->payload); in.next();) {
    switch (in.tag()) {
      case tag::track::uuid: uuid = in.value(); break;
      case tag::track::name:
      case tag::track::static_name: track.name = hash_of(in.bytes()); break;
      case tag::track::parent_uuid: track.identity += hash_with(in.tag(), in.value()); break;
      case tag::track::counter: track.identity += in.tag(); break;
      case tag::track::process:
      case tag::track::thread:
        track.identity += hash_with(hash_with(in.tag(), value_in(in.bytes(), tag::thread::pid)),
                                    value_in(in.bytes(), tag::thread::tid));
        break;
      default: break;
    }
  }
  const auto [entry, is_new] = tracks_.try_emplace({packet.sequence->recording, uuid}, track);
  const Described before = std::exchange(entry->second, track);
  if (is_new || before.position < start_of_trace()) {
    return false;
  }
  // Programs that write through the service rename their tracks, and have uuids that are random.
  const bool is_renamed = before.name != track.name && before.name != 0 && track.name != 0;
  if (is_from_service_ ||
      (before.identity == track.identity && (!is_renamed || walker.has_open_slices(uuid)))) {
    return false;
  }
  const std::uint64_t cleared = packet.state->cleared_at > before.position
                                    ? heads_of_clearings_[packet.sequence]
                                    : head_start_;
  seams_.push_back(std::max(cleared, before.position + 1));
  awaits_event_ = true;
  return before.identity != track.identity;
}

void SeamFinder::check_track_event(const Walker& walker) {
  const Packet& packet = walker.packet();
  awaits_event_ = false;
  if (packet.envelope->needs_state && packet.state->valid) {
    keep_joined_from(packet.state->cleared_at);
  }
  const auto track = tracks_.find({packet.sequence->recording, walker.track_event().head.track});
  if (track != tracks_.end()) {
    keep_joined_from(track->second.position);
  }
}

void SeamFinder::keep_joined_from(std::uint64_t position) {
  while (seams_.size() > seams_of_earlier_files_ && seams_.back() > position) {
    seams_.pop_back();
  }
}

void place_joined_traces(TraceIndex& index, Diagnostics& diagnostics) {
  const std::vector<std::optional<Int128>> boots = boot_times(index);
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<std::uint32_t>> machines;
  std::map<std::pair<std::uint32_t, std::uint32_t>, bool> shares_clocks;  // By file and part.
  for (std::uint32_t number = 0; number < index.recordings.size(); ++number) {
    Recording& recording = index.recordings[number];
    std::vector<std::uint32_t>& earlier = machines[{recording.file, recording.machine_id}];
    const auto same = std::ranges::find_if(earlier, [&](std::uint32_t other) {
      const Int128 apart = boots[number] && boots[other] ? *boots[number] - *boots[other] : 0;
      return std::max(apart, -apart) <= same_boot_tolerance_ns;
    });
    if (same != earlier.end()) {
      recording.first_of_machine = *same;
      shares_clocks[{recording.file, recording.part}] = true;
      continue;
    }
    if (!earlier.empty() && recording.machine_name.empty()) {
      recording.machine_name = part_name(recording);
    }
    earlier.push_back(number);
  }

  const ChunkIndex* previous = nullptr;
  for (const ChunkIndex& chunk : index.chunks) {
    if (chunk.part != 0 && chunk.part != previous->part) {
      const bool shares = shares_clocks[{chunk.file, chunk.part}];
      diagnostics.report(
          {.severity = shares ? Severity::warning : Severity::note,
           .code = "perfetto.joined_traces",
           .file = index.files[chunk.file].name(),
           .offset = chunk.start.offset,
           .cause = fmt::format("another trace begins here, as in files joined with `cat`. It "
                                "keeps its own tracks, and {}",
                                shares ? "is taken to be on the same clocks"
                                       : "its snapshots show that it is from another boot"),
           .advice =
               shares ? "If it is from another device, give the files as separate inputs" : ""});
    }
    previous = &chunk;
  }
}

}  // namespace tracebraid::perfetto::reader
