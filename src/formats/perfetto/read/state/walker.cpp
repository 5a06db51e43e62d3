#include "formats/perfetto/read/state/walker.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/perfetto/read/packets/snapshot.hpp"

namespace tracebraid::perfetto::reader {
namespace {

std::uint64_t sequence_key(std::uint32_t machine_id, std::uint32_t sequence_id) {
  return std::uint64_t{machine_id} << 32U | sequence_id;
}

std::optional<Interned> interned_kind(Tag tag) {
  switch (tag) {
    case bytes_tag(1): return Interned::category;
    case bytes_tag(2): return Interned::event_name;
    case bytes_tag(3): return Interned::annotation_name;
    case bytes_tag(4): return Interned::source_location;
    case bytes_tag(5): return Interned::function_name;
    case bytes_tag(6): return Interned::frame;
    case bytes_tag(7): return Interned::callstack;
    case bytes_tag(17): return Interned::mapping_path;
    case bytes_tag(19): return Interned::mapping;
    case bytes_tag(20): return Interned::log_body;
    case bytes_tag(24): return Interned::gpu_stage;
    case bytes_tag(26): return Interned::kernel_symbol;
    case bytes_tag(29): return Interned::annotation_text;
    case bytes_tag(42): return Interned::app_wakelock;
    case bytes_tag(47): return Interned::gpu_counters;
    default: return std::nullopt;
  }
}

std::vector<InternedString> interned_strings(std::string_view packet, NamePool& pool) {
  std::vector<InternedString> strings;
  for (ProtoReader fields(packet); fields.next();) {
    if (fields.tag() != tag::packet::interned_data) {
      continue;
    }
    for (ProtoReader in(fields.bytes()); in.next();) {
      if (const std::optional<Interned> kind = interned_kind(in.tag())) {
        const Name text =
            *kind == Interned::source_location
                ? pool.intern(describe_source_location(in.bytes()))
                : pool.intern(*kind >= Interned::mapping ? in.bytes()
                                                         : bytes_in(in.bytes(), bytes_tag(2)));
        strings.push_back({*kind, value_in(in.bytes(), interned_id), text});
      }
    }
  }
  return strings;
}

[[gnu::always_inline]] inline RunningClock& running_clock(SequenceState& state, ClockIndex clock) {
  for (RunningClock& running : state.clocks) {
    if (running.clock == clock) {
      return running;
    }
  }
  // No snapshot has said where it starts.
  state.clocks.push_back({.clock = clock, .lost_packets = true});
  return state.clocks.back();
}

}  // namespace

std::string describe_source_location(std::string_view location) {
  const std::string_view function = bytes_in(location, bytes_tag(3));
  const std::uint64_t line = value_in(location, varint_tag(4));
  return fmt::format("{}{}{}{}", function, function.empty() ? "" : " at ",
                     bytes_in(location, bytes_tag(2)), line == 0 ? "" : fmt::format(":{}", line));
}

Walker::Walker(const TraceIndex& index, const ChunkIndex& chunk, Bundles bundles)
    : index_(index), chunk_(&chunk), bundles_(bundles), next_position_(chunk.first_packet) {
  for (const auto& [sequence, state] : chunk.sequences) {
    const std::uint32_t machine_id = index.recordings[sequence->recording].machine_id;
    sequences_.emplace(sequence_key(machine_id, sequence->id), Live{sequence, state});
  }
  for (const auto& [stream, task] : chunk.tasks) {
    tasks_.emplace(stream, LiveTask{task});
  }
}

void Walker::begin_chunk(ChunkIndex& chunk) {
  if (chunk_ != nullptr && (chunk_->file != chunk.file || chunk_->part != chunk.part)) {
    sequences_.clear();
  }
  carry_open_slices();
  chunk_ = checkpoint_ = &chunk;
  ++chunk_number_;
  plain_until_ = 0;
  live_ = nullptr;
}

[[gnu::always_inline]] inline void Walker::take_timestamp(const Envelope& envelope) {
  Stamp& stamp = packet_.stamp;
  stamp.reading = 0;
  stamp.clock = no_clock;
  stamp.doubtful = false;
  if (!envelope.has_timestamp || envelope.kind == payload::clock_snapshot ||
      envelope.kind == payload::remote_clock_sync) {
    return;
  }
  std::uint32_t id = envelope.clock_id;
  if (packet_.lacks_state && (id == 0 || is_private_clock(id))) {
    return;
  }
  if (id == 0) {
    id = envelope.kind == payload::service_event ? clock_id::boottime
                                                 : live_->state.default_clock_id;
  }
  if (id == 0) {
    const bool from_chrome =
        envelope.kind == payload::chrome_events || envelope.kind == payload::chrome_metadata;
    id = from_chrome ? clock_id::monotonic : packet_.recording->default_clock_id(packet_.position);
  }

  const ClockIndex index = clock(id);
  if (index == no_clock) {
    return;
  }
  if (growing_ != nullptr) {
    growing_->clocks[index].used = true;
  }
  const ClockUnit& unit = index_.clocks[index].unit;
  stamp.clock = index;
  stamp.reading = envelope.timestamp * unit.nanoseconds;
  tick_ = unit.nanoseconds;
  running_ = unit.incremental ? &running_clock(live_->state, index) : nullptr;
  if (running_ != nullptr) {
    stamp.reading = running_->reading += stamp.reading;
    stamp.doubtful = running_->lost_packets || running_->damages != chunk_->damages;
  }
}

[[gnu::always_inline]] inline void Walker::apply_flags(const Envelope& envelope) {
  SequenceState& state = live_->state;
  // The tracing service marks every sequence's first packet as following a dropped one.
  packet_.follows_loss =
      envelope.follows_dropped_packet && state.seen && !envelope.is_first_on_sequence;
  if (packet_.follows_loss || envelope.clears_state || live_->damages != chunk_->damages)
      [[unlikely]] {
    take_loss_or_clearing(envelope);
  }
  if (packet_.position >= live_->next_generation_at) [[unlikely]] {
    find_generation();
  }
  state.seen = true;
  packet_.lacks_state = envelope.needs_state && !state.valid;
}

bool Walker::step_with_care(const Envelope& envelope) {
  plain_until_ = 0;
  if ((live_ == nullptr || sequence_key(envelope.machine_id, envelope.sequence_id) != live_key_) &&
      !enter_sequence(envelope)) {
    return false;
  }
  apply_flags(envelope);
  if (envelope.has_defaults) {
    take_defaults(bytes_in(envelope.bytes, tag::packet::defaults));
  }
  if (envelope.has_interned_data && growing_ != nullptr) {
    take_interned(envelope.bytes);
  }
  take_timestamp(envelope);
  if (envelope.kind == payload::track_event && packet_.stamp.clock != no_clock &&
      live_->state.valid) {
    plain_until_ = live_->next_generation_at;
    plain_sequence_id_ = envelope.sequence_id;
    plain_clock_id_ = envelope.clock_id;
    plain_machine_id_ = envelope.machine_id;
  }

  switch (envelope.kind) {
    case payload::track_event: take_track_event(envelope.payload); break;
    case payload::ftrace:
      if (bundles_ == Bundles::parse) {
        parse_bundle();
      }
      break;
    case payload::android_log: packet_.is_malformed = !is_message(envelope.payload); break;
    case payload::clock_snapshot: take_snapshot(envelope.payload); break;
    case payload::thread_descriptor: take_thread(envelope.payload); break;
    case payload::track_descriptor:
      take_thread(bytes_in(envelope.payload, tag::track::thread));
      break;
    case payload::streaming_profile: take_profile(envelope.payload); break;
    default: break;
  }
  return true;
}

bool Walker::enter_sequence(const Envelope& envelope) {
  live_key_ = sequence_key(envelope.machine_id, envelope.sequence_id);
  live_ = &sequences_[live_key_];
  if (live_->sequence == nullptr) {
    if (growing_ == nullptr) {
      live_ = nullptr;
      return false;
    }
    Sequence& added = growing_->sequences.emplace_back();
    added.index = static_cast<std::uint32_t>(growing_->sequences.size() - 1);
    added.recording = growing_->add_recording(chunk_->file, chunk_->part, envelope.machine_id);
    added.id = envelope.sequence_id;
    added.generations.emplace_back(packet_.position);
    live_->sequence = &added;
    live_->damages = chunk_->damages;
  }
  if (checkpoint_ != nullptr && live_->checkpointed != chunk_number_) {
    live_->checkpointed = chunk_number_;
    checkpoint_->sequences.emplace_back(live_->sequence, live_->state);
  }
  packet_.sequence = live_->sequence;
  packet_.state = &live_->state;
  packet_.recording = &index_.recordings[live_->sequence->recording];
  return true;
}

void Walker::take_loss_or_clearing(const Envelope& envelope) {
  SequenceState& state = live_->state;
  live_->damages = chunk_->damages;
  live_->resumed_at = packet_.position;
  live_->interned_since.clear();
  if (packet_.follows_loss) {
    for (RunningClock& running : state.clocks) {
      running.lost_packets = true;
    }
    state.valid = state.thread.times_are_valid = false;
    state.damages_at_last_event = SequenceState::dropped_packets;
  }
  if (envelope.clears_state) {
    state = {.valid = true,
             .damages = chunk_->damages,
             .damages_at_last_event = state.damages_at_last_event,
             .generation = state.generation,
             .cleared_at = packet_.position,
             .clocks = std::move(state.clocks)};
    if (growing_ != nullptr) {
      begin_generation(packet_.position);
    }
  }
}

/// For the scan.
void Walker::begin_generation(std::uint64_t position) {
  std::vector<Generation>& generations = growing_->sequences[packet_.sequence->index].generations;
  if (!generations.back().empty()) {
    generations.emplace_back(position);
  }
  live_->resumed_at = no_position;
  find_generation();
}

void Walker::find_generation() {
  const std::vector<Generation>& generations = packet_.sequence->generations;
  std::uint32_t& generation = live_->state.generation;
  while (generation + 1 < generations.size() &&
         generations[generation + 1].first_packet() <= packet_.position) {
    ++generation;
  }
  live_->next_generation_at = generation + 1 < generations.size()
                                  ? generations[generation + 1].first_packet()
                                  : no_position;
}

void Walker::take_defaults(std::string_view defaults) {
  SequenceState& state = live_->state;
  state.default_clock_id = static_cast<std::uint32_t>(value_in(defaults, tag::defaults::clock_id));
  state.default_track = 0;
  state.default_counters.clear();
  state.default_real_counters.clear();
  for (ProtoReader in(bytes_in(defaults, tag::defaults::track_event)); in.next();) {
    const auto add_to = [&](std::vector<std::uint64_t>& tracks) {
      in.for_each_value(Wire::varint, [&](std::uint64_t uuid) { tracks.push_back(uuid); });
    };
    if (in.tag() == tag::event::track_uuid) {
      state.default_track = in.value();
    } else if (in.field() == field_of(tag::event::extra_uuid)) {
      add_to(state.default_counters);
    } else if (in.field() == field_of(tag::event::extra_real_uuid)) {
      add_to(state.default_real_counters);
    }
  }
}

/// For the scan.
void Walker::take_interned(std::string_view packet) {
  std::vector<InternedString> strings = interned_strings(packet, growing_->names);
  if (live_->resumed_at != no_position) {
    const bool gives_an_id_again = std::ranges::any_of(strings, [&](const InternedString& string) {
      const Name known = packet_.interned(string.kind, string.iid);
      return known != nullptr && known != string.text;
    });
    live_->interned_since.insert(live_->interned_since.end(), strings.begin(), strings.end());
    if (gives_an_id_again) {
      begin_generation(live_->resumed_at);  // A packet that cleared the state was among the lost.
      strings = std::exchange(live_->interned_since, {});
    }
  }
  Generation& generation = growing_->sequences[packet_.sequence->index].generations.back();
  for (const InternedString& string : strings) {
    generation.add(string.kind, string.iid, string.text);
  }
}

ClockIndex Walker::find_clock(std::uint32_t id) {
  const Sequence& sequence = *packet_.sequence;
  const ClockKey key{sequence.recording, id, is_private_clock(id) ? sequence.id : 0};
  live_->last_clock_id = id;
  live_->last_clock = growing_ != nullptr ? growing_->add_clock(key) : index_.find_clock(key);
  return live_->last_clock;
}

void Walker::take_snapshot(std::string_view snapshot) {
  for (const SnapshotEntry& entry : snapshot_entries(snapshot)) {
    if (entry.unit.incremental && is_private_clock(entry.id)) {
      RunningClock& running = running_clock(live_->state, clock(entry.id));
      running = {running.clock, chunk_->damages, entry.reading};
    }
  }
}

void Walker::take_thread(std::string_view descriptor) {
  if (descriptor.empty() || packet_.lacks_state) {
    return;
  }
  LegacyThread& thread = live_->state.thread;
  thread.known = true;
  for (ProtoReader in(descriptor); in.next();) {
    switch (in.tag()) {
      case tag::thread::pid: thread.pid = static_cast<std::int32_t>(in.value()); break;
      case tag::thread::tid: thread.tid = in.signed_value(); break;
      case tag::thread::thread_time_us: thread.thread_time_us = in.value(); break;
      case tag::thread::instructions: thread.instructions = in.value(); break;
      case tag::thread::time_us:
        thread.time_us = in.value();
        thread.times_are_valid = true;
        break;
      default: break;
    }
  }
}

void Walker::take_profile(std::string_view profile) {
  constexpr std::uint32_t time_deltas = 2;
  LegacyThread& thread = live_->state.thread;
  packet_.profile_start_us = thread.time_us;
  if (packet_.lacks_state) {
    return;
  }
  for (ProtoReader in(profile); in.next();) {
    if (in.field() == time_deltas) {
      in.for_each_value(Wire::varint, [&](std::uint64_t delta) { thread.time_us += delta; });
    }
  }
}

void Walker::parse_bundle() {
  bundle_.parse(packet_.envelope->payload);
  packet_.is_malformed = bundle_.malformed;
  bundle_.clock = clock(bundle_.clock_id);
  bundle_.stream = no_stream;
  const auto& streams = packet_.recording->stream_by_cpu;
  if (growing_ != nullptr && !streams.contains(bundle_.cpu)) {
    growing_->recordings[packet_.sequence->recording].stream_by_cpu.emplace(
        bundle_.cpu,
        growing_->add_stream(packet_.sequence->recording, fmt::format("cpu{}", bundle_.cpu)));
  }
  const auto stream = streams.find(bundle_.cpu);
  if (stream == streams.end()) {
    packet_.is_malformed = false;
    bundle_.parse({});  // The file has changed.
    return;
  }
  bundle_.stream = stream->second;

  LiveTask& live = tasks_[bundle_.stream];
  if (checkpoint_ != nullptr && live.checkpointed != chunk_number_) {
    live.checkpointed = chunk_number_;
    checkpoint_->tasks.emplace_back(bundle_.stream, live.task);
  }
  live.task.known &= !bundle_.lost_events && live.task.damages == chunk_->damages;
  task_before_ = live.task;
  live.task.cpu_is_new = false;
  if (const std::size_t count = bundle_.switches(); count != 0) {
    live.task = {
        false,
        true,
        chunk_->damages,
        bundle_.column(CompactColumn::next_tid)[count - 1],
        bundle_.column(CompactColumn::next_priority)[count - 1],
        std::string(bundle_.task_name(bundle_.column(CompactColumn::next_name)[count - 1]))};
  }
  live.task.known &= !bundle_.malformed;
}

ChunkWalker::ChunkWalker(const TraceIndex& index, const ChunkIndex& chunk, Bundles bundles)
    : Walker(index, chunk, bundles),
      file_(index.files[chunk.file]),
      cursor_(file_, chunk.start, chunk.file_bytes + InputFile::head_size),
      packets_left_(chunk.packets) {}

void ChunkWalker::refuse_changed_file() const {
  refuse({.file = file_.name(),
          .offset = cursor_.packet_offset().offset,
          .cause = "the file changed while it was being read",
          .advice = "Wait until the tracer has closed it"});
}

}  // namespace tracebraid::perfetto::reader
