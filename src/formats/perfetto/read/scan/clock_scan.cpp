#include "formats/perfetto/read/scan/clock_scan.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t most_clocks_in_snapshot = 256;

/// One clock in a round of RemoteClockSync: the client reads its own, then the host does.
struct SyncRound {
  std::uint64_t client = 0;
  std::uint64_t host = 0;
};

std::map<std::uint32_t, std::vector<SyncRound>> sync_rounds(std::string_view sync) {
  std::map<std::uint32_t, std::vector<SyncRound>> rounds;
  for (ProtoReader in(sync); in.next();) {
    if (in.tag() != tag::clock_sync::round) {
      continue;
    }
    std::map<std::uint32_t, std::uint64_t> host;
    for (const SnapshotEntry& entry :
         snapshot_entries(bytes_in(in.bytes(), tag::clock_sync::host))) {
      host[entry.id] = entry.reading;
    }
    for (const SnapshotEntry& entry :
         snapshot_entries(bytes_in(in.bytes(), tag::clock_sync::client))) {
      if (entry.reading != 0 && host[entry.id] != 0 && !is_private_clock(entry.id)) {
        rounds[entry.id].push_back({entry.reading, host[entry.id]});
      }
    }
  }
  return rounds;
}

/// How far the client is ahead, by the trace processor's rule: the mean over all round trips.
std::optional<Int128> mean_offset(const std::vector<SyncRound>& rounds) {
  constexpr Int128 longest_round_trip = 30'000'000'000;
  Int128 sum = 0;
  Int128 count = 0;
  for (std::size_t index = 1; index < rounds.size(); ++index) {
    const SyncRound& first = rounds[index - 1];
    const SyncRound& second = rounds[index];
    if (second.client < first.client + longest_round_trip) {
      sum += (Int128{first.client} + second.client) / 2 - first.host;
      sum += second.client - (Int128{first.host} + second.host) / 2;
      count += 2;
    }
  }
  return count == 0 ? std::nullopt : std::optional(sum / count);
}

}  // namespace

void ClockScan::note_first_timestamp(const Packet& packet, bool names_clock) {
  Recording& recording = index_.recordings[packet.sequence->recording];
  recording.first_timestamp = std::min(recording.first_timestamp, packet.position);
  // Before any snapshot, a timestamp that names no clock is on whatever the trace clock will be.
  trace_clock_is_fixed_ |= names_clock || packet.envelope->clock_id != 0 ||
                           packet.state->default_clock_id != 0 ||
                           recording.first_snapshot != no_position;
}

std::string ClockScan::fault_of(const std::vector<SnapshotEntry>& entries, Walker& walker) {
  if (entries.size() > most_clocks_in_snapshot) {
    return fmt::format("it has more than {} clocks", most_clocks_in_snapshot);
  }
  for (const SnapshotEntry& entry : entries) {
    if (std::ranges::count(entries, entry.id, &SnapshotEntry::id) > 1) {
      return fmt::format("it has clock {} twice", entry.id);
    }
    if (entry.unit.incremental && !is_private_clock(entry.id)) {
      return fmt::format("clock {} is incremental, which only 64 to 127 may be", entry.id);
    }
    const ClockIndex clock = walker.clock(entry.id);
    if (index_.clocks[clock].unit_is_stated && index_.clocks[clock].unit != entry.unit) {
      return fmt::format("it changes the unit of clock {}", entry.id);
    }
  }
  return {};
}

std::string ClockScan::take_snapshot(Walker& walker) {
  const Packet& packet = walker.packet();
  const std::vector<SnapshotEntry> entries = snapshot_entries(packet.envelope->payload);
  const auto has = [&](std::uint32_t id) {
    return std::ranges::find(entries, id, &SnapshotEntry::id) != entries.end();
  };
  const auto primary =
      static_cast<std::uint32_t>(value_in(packet.envelope->payload, tag::snapshot::primary_clock));
  if (primary != 0 && !is_private_clock(primary)) {
    choose_clock(packet, primary, true);
  } else if (has(clock_id::boottime) && !has(clock_id::trace_file)) {
    choose_clock(packet, clock_id::boottime, false);
  }
  if (std::string fault = fault_of(entries, walker); !fault.empty()) {
    return fault;
  }

  ClockLink link{.position = packet.position + 1};
  for (const SnapshotEntry& entry : entries) {
    const ClockIndex clock = walker.clock(entry.id);
    ClockFacts& facts = index_.clocks[clock];
    if (facts.used && facts.unit != entry.unit) {
      late_.units.emplace(facts.key, entry.unit);
    }
    facts.unit = entry.unit;
    facts.unit_is_stated = true;
    link.readings.push_back({clock, Reading{entry.reading}});
  }
  index_.links.push_back(std::move(link));
  Recording& recording = index_.recordings[packet.sequence->recording];
  recording.first_snapshot = std::min(recording.first_snapshot, packet.position);
  return {};
}

void ClockScan::choose_clock(const Packet& packet, std::uint32_t id, bool is_stated) {
  const std::uint32_t index = packet.sequence->recording;
  if (is_stated) {
    with_stated_clock_.insert(index);
  } else if (with_stated_clock_.contains(index)) {
    return;
  }
  Recording& recording = index_.recordings[index];
  if (recording.default_clock_id(packet.position) != id) {
    if (recording.first_snapshot == no_position && recording.first_timestamp != no_position &&
        !trace_clock_is_fixed_) {
      late_.first_default_clocks.emplace(index, id);
    }
    recording.default_clocks.emplace_back(packet.position, id);
  }

  const bool may_choose = !trace_clock_ || trace_clock_->recording == index ||
                          (recording.machine_id == 0 && recording.part == 0 &&
                           index_.recordings[trace_clock_->recording].file == recording.file);
  if (may_choose && !trace_clock_is_fixed_) {
    trace_clock_ = {index, id};
  }
}

void ClockScan::take_bundle(Walker& walker) {
  const FtraceBundle& bundle = walker.bundle();
  if (bundle.clock_id == clock_id::boottime || bundle.ftrace_time == 0 ||
      bundle.ftrace_time == last_ftrace_time_) {
    return;
  }
  last_ftrace_time_ = bundle.ftrace_time;
  index_.links.push_back({walker.packet().position + 1,
                          {{bundle.clock, Reading{bundle.ftrace_time}},
                           {walker.clock(clock_id::boottime), Reading{bundle.boot_time}}}});
}

void ClockScan::take_remote_sync(const Packet& packet) {
  if (packet.recording->machine_id == 0) {
    return;
  }
  const std::uint32_t host_recording =
      index_.add_recording(packet.recording->file, packet.recording->part, 0);
  const auto rounds_by_clock = sync_rounds(packet.envelope->payload);
  for (const auto& [id, rounds] : rounds_by_clock) {
    const ClockIndex client = index_.add_clock({packet.sequence->recording, id});
    const ClockIndex host = index_.add_clock({host_recording, id});
    if (const std::optional<Int128> offset = mean_offset(rounds)) {
      const std::uint64_t now = rounds.back().host;
      index_.links.push_back(
          {packet.position + 1,
           {{host, Reading{now}}, {client, Reading{static_cast<std::uint64_t>(now + *offset)}}},
           ClockLink::Origin::remote_sync});
    }
    // The other clocks were read during the same messages, and add nothing.
    if (id != clock_id::boottime && rounds_by_clock.contains(clock_id::boottime)) {
      continue;
    }
    for (std::size_t index = 0; index < rounds.size(); ++index) {
      const ClockReading at_client{client, Reading{rounds[index].client}};
      if (index != 0) {
        index_.exchanges.push_back({{host, Reading{rounds[index - 1].host}}, at_client});
      }
      index_.exchanges.push_back({at_client, {host, Reading{rounds[index].host}}});
    }
  }
}

Hindsight ClockScan::finish() {
  if (index_.recordings.empty()) {
    index_.add_recording(0, 0, 0);
  }
  index_.trace_clock = index_.add_clock(trace_clock_.value_or(ClockKey{0, clock_id::boottime}));
  return late_;
}

}  // namespace tracebraid::perfetto::reader
