#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "meaning/state/output.hpp"

// The slices of a track must nest, but events need not: in a_begin, b_begin, a_end, b_end, only the
// third shows that b cannot lie inside a. So the mark of a begin is held back until its slice ends.
// By then b is known to overlap, and it goes whole onto a lane: a further track with room for it.
//
// Marks of equal time keep their order, so a begin cannot be held once another begins inside it at
// the same instant. If such a slice turns out to overlap, its marks are split in two.

namespace tracebraid::meaning {

/// An event, or a moment without one, as one end of a slice.
struct SliceEdge {
  Time time = no_time;
  std::int64_t error = 0;
  EventRef event{};
  std::uint32_t source = 0;
  std::uint32_t stream = 0;
};

/// What a begin and its end have in common.
struct SliceKey {
  NameId family = 0;
  std::optional<std::uint64_t> id;  ///< Must be equal where both ends have one.
  bool outlives_loss = false;       ///< Its end cannot be mistaken for another slice's.
  /// `id` is the reading at which it will end. Such slices nest by that where their times are
  /// equal, in whichever order their events come.
  bool id_is_end = false;
  /// Its tracer calls it a slice, so it stays one even if it outlives its parent and never ends.
  bool is_certain = false;
  /// A call in an instruction trace. While its stack is paused the core runs other calls, or is not
  /// traced, so that time is no part of `Slice::self` either.
  bool is_traced_call = false;
};

class SliceStacks {
public:
  /// Beyond this many on one track, the oldest slice is taken to have lost its end. It is more
  /// calls than a thread's 8 MiB of stack usually holds, and it bounds the search for a stray end.
  static constexpr std::size_t most_open = 16'384;

  explicit SliceStacks(Output& output) : output_(output) {}

  SliceId begin(TrackId track, NameId name, const SliceKey& key, const SliceEdge& edge,
                const Notes* notes = nullptr);
  /// A slice of no duration.
  SliceId instant(TrackId track, NameId name, const SliceEdge& edge);

  // These three return the slice that ended, or `no_slice` if none has the key.
  /// Ends the innermost slice with this key.
  SliceId end(TrackId track, const SliceKey& key, const SliceEdge& edge);
  /// For calls: those of the same family inside it end too.
  SliceId unwind(TrackId track, const SliceKey& key, const SliceEdge& edge);
  /// For interrupts, which nothing outlasts: all else inside it is abandoned.
  SliceId leave(TrackId track, const SliceKey& key, const SliceEdge& edge);

  /// Ends the innermost slices while they are known to end by this reading.
  void end_due(TrackId track, std::uint64_t reading, const SliceEdge& edge);
  /// Ends slices until `depth_left` are left.
  void end_down_to(TrackId track, std::size_t depth_left, const SliceEdge& edge);
  /// The open slices of this family, or of any, have lost their end: their begins become instants.
  void abandon(TrackId track, std::optional<NameId> family = {});
  /// Takes the innermost slice of one track to another. False if it is too late for that.
  bool move_innermost(TrackId from, TrackId to);
  /// Nothing more will come on this track: what is open never ends.
  void retire(TrackId track);
  /// A stream lost events, which may have ended what it began. That stops here, unfinished.
  void lose(std::uint32_t source, std::uint32_t stream);

  /// The code of this track is switched out, or in again. It tells `Slice::active`.
  void pause(TrackId track) { set_paused(track, true); }
  void resume(TrackId track) { set_paused(track, false); }

  [[nodiscard]] std::size_t depth(TrackId track) const {
    return track < stacks_.size() ? stacks_[track].open().size() : 0;
  }

  /// An open slice.
  struct Frame {
    SliceId id = no_slice;
    NameId name = 0;
    Time begin = no_time;
  };
  /// From 0 for the outermost, up to `depth(track)`.
  [[nodiscard]] Frame frame(TrackId track, std::size_t index) const {
    const Open& slice = stacks_[track].open()[index];
    return {slice.id, slice.name, slice.edge.time};
  }
  /// With no id and no name if none is open.
  [[nodiscard]] Frame innermost(TrackId track) const {
    return depth(track) != 0 ? frame(track, depth(track) - 1) : Frame{};
  }
  [[nodiscard]] NameId outermost_name(TrackId track) const {
    return depth(track) != 0 ? frame(track, 0).name : 0;
  }

  /// The slices that `most_open` cost their end, and the track of the first.
  struct Excess {
    std::uint64_t slices = 0;
    TrackId track = no_track;
  };
  [[nodiscard]] Excess excess() const { return excess_; }

  /// Copies the events of held begins, before their batches go.
  void keep_events();
  /// The window opens: what is open begins now.
  void cut_in();
  /// The window closes: what is open ends now.
  void cut_out();
  /// The events are over.
  void finish();

  void keep(Keeper& keeper);

private:
  // Sums of times are unsigned, so that absurd input wraps them.
  struct Open {
    SliceId id = no_slice;
    NameId name = 0;
    TrackId marked_on = no_track;  // Where its marks go while it nests.
    SliceKey key;
    SliceEdge edge;
    const EventClass* type = nullptr;
    const Notes* notes = nullptr;
    std::shared_ptr<const Batch> copy;  // Holds `edge.event` after its run.
    std::uint64_t paused_before = 0;
    std::uint64_t children = 0;
    std::uint64_t active_children = 0;
    bool has_children = false;
    bool marked = false;  // Its begin is out.
    bool aside = false;   // It will go on a lane.
  };
  struct Lane {
    TrackId track;
    Time busy_until;
  };
  struct Stack {
    std::vector<Open> slices;
    std::size_t given_up = 0;  // So many at the front of `slices` are no more.
    std::vector<Lane> lanes;
    std::vector<TrackId> deeper;  // Where the levels go that one track cannot show.
    std::uint32_t nested = 0;     // How many slices are around the next.
    std::uint64_t paused_total = 0;
    std::optional<Time> paused_since;
    bool touched = false;
    bool listed = false;

    [[nodiscard]] std::span<Open> open() { return std::span(slices).subspan(given_up); }
    [[nodiscard]] std::span<const Open> open() const { return std::span(slices).subspan(given_up); }
    /// The slice that the one at `index`, or a new one, lies directly in.
    [[nodiscard]] Open* parent_of(std::size_t index);
    [[nodiscard]] std::uint64_t paused_until(Time time) const;
    void remove(std::size_t index);
  };
  enum class Ending : std::uint8_t { ended, lost, never };

  Stack& stack_of(TrackId track);
  void push(TrackId track, Open slice);
  void set_paused(TrackId track, bool paused);
  void mark_begins_around(Stack& stack, std::size_t index, Time time);
  [[nodiscard]] std::optional<std::size_t> find(TrackId track, const SliceKey& key) const;
  SliceId close(TrackId track, std::size_t index, const SliceEdge& edge, Ending ending);
  void record(TrackId track, TrackId place, std::size_t index, const SliceEdge* end);
  void set_aside(TrackId track, Open& slice, const SliceEdge& edge);
  void drop(TrackId track, std::size_t index);
  void give_up_oldest(TrackId track);
  TrackId add_sibling(TrackId track, std::string_view name_below_thread);
  TrackId lane_for(TrackId track, Time begin, Time end);
  void mark_as_instant(Open& slice);
  void mark_begin(TrackId track, Open& slice, Mark::Kind kind = Mark::Kind::begin);
  void mark_end(TrackId track, const Open& slice, const SliceEdge& edge);

  Output& output_;
  std::vector<Stack> stacks_;      // By track.
  std::vector<TrackId> touched_;   // Since `keep_events`.
  std::vector<TrackId> occupied_;  // At least those with an open slice.
  Batch gathered_;                 // Room for `keep_events` to work in.
  SliceId next_id_ = 0;
  Excess excess_;
};

}  // namespace tracebraid::meaning
