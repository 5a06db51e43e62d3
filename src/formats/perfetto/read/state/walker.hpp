#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "formats/perfetto/read/packets/ftrace_bundle.hpp"
#include "formats/perfetto/read/state/trace_index.hpp"
#include "formats/perfetto/read/state/track_event.hpp"

namespace tracebraid::perfetto::reader {

/// A packet with the state of its sequence applied. It holds until the walker's next step.
struct Packet {
  const Envelope* envelope = nullptr;
  std::uint64_t position = 0;
  const Recording* recording = nullptr;
  const Sequence* sequence = nullptr;
  const SequenceState* state = nullptr;
  Stamp stamp;                ///< Of its own timestamp, if it has one that can be read.
  bool follows_loss = false;  ///< The tracer dropped packets of its sequence just before it.
  bool lacks_state = false;   ///< It needs state that is lost.
  bool is_malformed = false;  ///< Its events are, and not all of them can be read.
  std::uint64_t profile_start_us = 0;  ///< What the steps of a streaming profile add to.

  [[nodiscard, gnu::always_inline]] Name interned(Interned kind, std::uint64_t iid) const {
    return sequence->generations[state->generation].find(kind, iid);
  }
  /// The packet that cleared the state was lost to damage, just before this one.
  [[nodiscard]] bool follows_lost_clearing() const {
    return state->generation != 0 && state->valid && !envelope->clears_state &&
           sequence->generations[state->generation].first_packet() == position;
  }
};

/// Follows all state that runs from packet to packet. The scan walks every packet and grows the
/// index; later passes walk one chunk from its checkpoint. Both go through this same code, so they
/// agree on every time and name.
class Walker {
public:
  enum class Bundles : std::uint8_t { parse, skip };

  /// For the scan, which calls `begin_chunk` first.
  explicit Walker(TraceIndex& growing) : index_(growing), growing_(&growing) {}
  Walker(const TraceIndex& index, const ChunkIndex& chunk, Bundles bundles);

  /// The scan only: the walker keeps its checkpoint in `chunk` until the next call.
  void begin_chunk(ChunkIndex& chunk);

  /// False if the packet is not what the scan saw, because the file has changed.
  [[nodiscard, gnu::always_inline]] bool step(const Envelope& envelope) {
    packet_.envelope = &envelope;
    packet_.position = next_position_++;
    packet_.is_malformed = false;
    if (!is_plain_event(envelope)) {
      return step_with_care(envelope);
    }
    // It changes no state but its clock, which is that of the packet before it.
    packet_.follows_loss = false;
    Stamp& stamp = packet_.stamp;
    stamp.reading = envelope.timestamp * tick_;
    if (running_ != nullptr) {
      stamp.reading = running_->reading += stamp.reading;
    }
    take_track_event(envelope.payload);
    return true;
  }

  [[nodiscard]] const Packet& packet() const { return packet_; }
  /// These hold where the packet has such a payload.
  [[nodiscard]] const TrackEvent& track_event() const { return event_; }
  [[nodiscard]] const FtraceBundle& bundle() const { return bundle_; }
  /// For a walker that skips bundles. Its `task_before` then misses the switches of the others.
  void parse_bundle();
  /// The task on the bundle's CPU before its first compact switch.
  [[nodiscard]] const RunningTask& task_before() const { return task_before_; }

  /// The slices that end, unfinished, just before this track event.
  [[nodiscard]] std::span<const CutSlice> cut_slices() const {
    return packet_.position == cut_at_ ? cut_slices_ : std::span<const CutSlice>();
  }
  /// The scan only: whether a slice is open on this track of the packet's recording.
  [[nodiscard]] bool has_open_slices(std::uint64_t track) const;

  /// The clock that has this id on the packet's sequence.
  [[nodiscard, gnu::always_inline]] ClockIndex clock(std::uint32_t id) {
    const ClockIndex known = id < clock_id::first_private ? packet_.recording->builtin_clocks[id]
                             : id == live_->last_clock_id ? live_->last_clock
                                                          : no_clock;
    return known != no_clock ? known : find_clock(id);
  }

private:
  struct Live {
    const Sequence* sequence = nullptr;
    SequenceState state;
    std::uint64_t checkpointed = no_position;  // The last chunk that was given this state.
    std::uint32_t last_clock_id = 0;
    ClockIndex last_clock = no_clock;
    std::uint64_t next_generation_at = 0;
    std::uint32_t damages = 0;  // Of the file, at its last packet.

    // For the scan: its first packet after the last loss, and what was interned from there on.
    std::uint64_t resumed_at = no_position;
    std::vector<InternedString> interned_since;
    std::map<std::uint64_t, CutSlice> lanes;  // For the scan: those that it was first to write to.
  };
  struct OpenSlices {
    std::vector<Name> names;
    const Sequence* last_writer = nullptr;
  };
  struct LiveTask {
    RunningTask task;
    std::uint64_t checkpointed = no_position;
  };

  [[nodiscard, gnu::always_inline]] bool is_plain_event(const Envelope& envelope) const {
    return packet_.position < plain_until_ && envelope.kind == payload::track_event &&
           envelope.sequence_id == plain_sequence_id_ && envelope.clock_id == plain_clock_id_ &&
           envelope.machine_id == plain_machine_id_ && envelope.has_timestamp &&
           !envelope.changes_state();
  }
  bool step_with_care(const Envelope& envelope);
  ClockIndex find_clock(std::uint32_t id);
  bool enter_sequence(const Envelope& envelope);
  void apply_flags(const Envelope& envelope);
  void take_loss_or_clearing(const Envelope& envelope);
  void begin_generation(std::uint64_t position);
  void find_generation();
  void take_defaults(std::string_view defaults);
  void take_interned(std::string_view packet);
  void take_snapshot(std::string_view snapshot);
  void take_thread(std::string_view descriptor);
  void take_profile(std::string_view profile);
  void take_timestamp(const Envelope& envelope);

  // In walker_track_events.cpp.
  void take_track_event(std::string_view event);
  void place_track_event();
  void name_track_event();
  void sum_counters(bool lists_tracks);
  Name spelled_name(std::string_view text);
  Name name_of_ended_slice(std::uint64_t lane);
  void carry_open_slices();
  void note_writer();
  void cut_open_slices();
  void find_slices_to_cut();

  const TraceIndex& index_;
  TraceIndex* growing_ = nullptr;
  const ChunkIndex* chunk_ = nullptr;
  Bundles bundles_ = Bundles::parse;
  ChunkIndex* checkpoint_ = nullptr;
  std::uint64_t chunk_number_ = 0;
  std::uint64_t next_position_ = 0;

  std::unordered_map<std::uint64_t, Live> sequences_;  // By machine id and sequence id.
  std::uint64_t live_key_ = 0;
  Live* live_ = nullptr;
  std::unordered_map<std::uint32_t, LiveTask> tasks_;

  // Most track events follow another of their sequence and clock, and so need no look-up.
  std::uint64_t plain_until_ = 0;  // A position.
  std::uint32_t plain_sequence_id_ = 0;
  std::uint32_t plain_clock_id_ = 0;
  std::uint32_t plain_machine_id_ = 0;
  std::uint64_t tick_ = 1;
  RunningClock* running_ = nullptr;

  // The names of open slices by lane: those that began in this chunk, and for the scan the others.
  std::unordered_map<std::uint64_t, OpenSlices> open_slices_;
  std::unordered_map<std::uint64_t, std::vector<Name>> earlier_slices_;
  // For the scan: the sequence that writes to each lane, or null if several do.
  std::unordered_map<std::uint64_t, const Sequence*> writers_;
  std::uint64_t last_lane_ = 0;
  OpenSlices* last_stack_ = nullptr;
  std::size_t ended_slices_ = 0;
  std::uint64_t cut_at_ = no_position;
  std::span<const CutSlice> cut_slices_;

  Packet packet_;
  TrackEvent event_;
  FtraceBundle bundle_;
  RunningTask task_before_;
};

/// Walks one chunk of a scanned source.
class ChunkWalker : public Walker {
public:
  ChunkWalker(const TraceIndex& index, const ChunkIndex& chunk, Bundles bundles = Bundles::parse);

  /// False after the last packet. Throws Error if the file has changed since the scan.
  [[nodiscard, gnu::always_inline]] bool next() {
    if (packets_left_ == 0) {
      return false;
    }
    --packets_left_;
    if (cursor_.next() != PacketCursor::Step::packet || !step(cursor_.envelope())) [[unlikely]] {
      refuse_changed_file();
    }
    return true;
  }
  [[nodiscard]] const PacketCursor& cursor() const { return cursor_; }

private:
  [[noreturn]] void refuse_changed_file() const;

  const InputFile& file_;
  PacketCursor cursor_;
  std::uint64_t packets_left_;
};

/// "function at file:line", from a SourceLocation.
[[nodiscard]] std::string describe_source_location(std::string_view location);

}  // namespace tracebraid::perfetto::reader
