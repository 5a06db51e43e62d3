#include "formats/perfetto/read/state/trace_index.hpp"

#include <algorithm>

namespace tracebraid::perfetto::reader {

std::uint32_t Recording::default_clock_id(std::uint64_t position) const {
  const auto after = std::partition_point(default_clocks.begin(), default_clocks.end(),
                                          [&](const auto& from) { return from.first <= position; });
  return after == default_clocks.begin() ? clock_id::boottime : std::prev(after)->second;
}

const Track* Recording::track(std::uint64_t uuid) const {
  const auto found = tracks.find(uuid);
  return found == tracks.end() ? nullptr : &found->second;
}

std::string part_name(const Recording& recording) {
  return "part" + std::to_string(recording.part + 1);
}

std::uint32_t TraceIndex::add_recording(std::uint32_t file, std::uint32_t part,
                                        std::uint32_t machine_id) {
  const auto [entry, is_new] = recording_by_machine.try_emplace(
      {file, part, machine_id}, static_cast<std::uint32_t>(recordings.size()));
  if (is_new) {
    recordings.push_back({.file = file, .part = part, .machine_id = machine_id});
    recordings.back().builtin_clocks.fill(no_clock);
    recordings.back().first_of_machine = entry->second;
    const auto known = hindsight.first_default_clocks.find(entry->second);
    if (known != hindsight.first_default_clocks.end()) {
      recordings.back().default_clocks.emplace_back(0, known->second);
    }
  }
  return entry->second;
}

std::uint32_t TraceIndex::add_stream(std::uint32_t recording, std::string name) {
  const auto stream = static_cast<std::uint32_t>(streams.size());
  streams.push_back({std::move(name), recording});
  recordings[recording].any_stream = std::min(recordings[recording].any_stream, stream);
  return stream;
}

ClockIndex TraceIndex::add_clock(ClockKey key) {
  const auto [entry, is_new] =
      clock_by_key.try_emplace(key, static_cast<ClockIndex>(clocks.size()));
  if (is_new) {
    const auto known = hindsight.units.find(key);
    clocks.push_back({key, known == hindsight.units.end() ? ClockUnit{} : known->second});
    if (key.id < clock_id::first_private) {
      recordings[key.recording].builtin_clocks[key.id] = entry->second;
    }
  }
  return entry->second;
}

ClockIndex TraceIndex::find_clock(ClockKey key) const {
  const auto found = clock_by_key.find(key);
  return found == clock_by_key.end() ? no_clock : found->second;
}

}  // namespace tracebraid::perfetto::reader
