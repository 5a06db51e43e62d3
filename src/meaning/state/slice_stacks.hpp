#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "meaning/state/output.hpp"

// The slices of a track must nest, but events need not: in a_begin, b_begin, a_end, b_end, only the
// third shows that b cannot lie inside a. So the mark of a begin is held back until its slice ends.
// By then b is known to overlap, and it goes whole onto a lane: a further track with room for it.
//
// Marks of equal time keep their order, so a begin cannot be held once another begins inside it at
// the same instant. If such a slice turns out to overlap, it is split in two.

namespace tracebraid::meaning {

/// An event, or a moment without one, as one end of a slice.
struct SliceEdge {
  Time time = no_time;
  std::int64_t error = 0;
  EventRef event{};
  std::uint32_t source = 0;
};

/// What a begin and its end have in common.
struct SliceKey {
  NameId family = 0;
  std::optional<std::uint64_t> id;  ///< Must be equal where both ends have one.
};

class SliceStacks {
public:
  explicit SliceStacks(Output& output) : output_(output) {}

  void begin(TrackId track, NameId name, const SliceKey& key, const SliceEdge& edge,
             const Notes* notes = nullptr);
  /// Ends the innermost slice with this key. False if there is none.
  bool end(TrackId track, const SliceKey& key, const SliceEdge& edge);
  /// As `end`, for calls: those of the same family inside it end too.
  bool unwind(TrackId track, const SliceKey& key, const SliceEdge& edge);
  /// Ends slices until `depth_left` are left.
  void end_down_to(TrackId track, std::size_t depth_left, const SliceEdge& edge);
  /// The open slices of this family, or of any, have lost their end: their begins become instants.
  void abandon(TrackId track, std::optional<NameId> family = {});
  /// Takes the innermost slice of one track to another. False if it is too late for that.
  bool move_innermost(TrackId from, TrackId to);
  /// Nothing more will come on this track: what is open never ends.
  void retire(TrackId track);

  [[nodiscard]] std::size_t depth(TrackId track) const {
    return track < stacks_.size() ? stacks_[track].open.size() : 0;
  }

  /// Copies the events of held begins, before their batches go.
  void keep_events();
  /// The window opens: what is open begins now.
  void cut_in();
  /// The window closes: what is open ends now.
  void cut_out();
  /// The events are over.
  void finish();

private:
  struct Open {
    NameId name = 0;
    SliceKey key;
    SliceEdge edge;
    const EventClass* type = nullptr;
    const Notes* notes = nullptr;
    std::shared_ptr<const Batch> copy;  // Holds `edge.event` after its run.
    bool marked = false;                // Its begin is out, on the track itself.
    bool aside = false;                 // It will go on a lane.
  };
  struct Lane {
    TrackId track;
    Time busy_until;
  };
  struct Stack {
    std::vector<Open> open;
    std::vector<Lane> lanes;
    std::uint16_t nested = 0;  // How many of `open` are not aside.
    bool touched = false;
  };

  [[nodiscard]] std::optional<std::size_t> find(TrackId track, const SliceKey& key) const;
  void close(TrackId track, std::size_t index, const SliceEdge& edge, Mark::Kind kind);
  void set_aside(TrackId track, Open& slice, const SliceEdge& edge);
  void drop(TrackId track, std::size_t index);
  void drop_oldest_aside(TrackId track);
  TrackId lane_for(TrackId track, Time begin, Time end);
  void mark_begin(TrackId track, Open& slice, Mark::Kind kind = Mark::Kind::begin);
  void mark_end(TrackId track, const Open& slice, const SliceEdge& edge, Mark::Kind kind,
                std::uint16_t level);

  Output& output_;
  std::vector<Stack> stacks_;  // By track.
  std::vector<TrackId> touched_;
};

}  // namespace tracebraid::meaning
