#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string_view>
#include <vector>

#include "formats/perfetto/read/state/walker.hpp"
#include "formats/perfetto/write/cut/survey.hpp"

// A window keeps the events inside it, and carries over those from outside that these depend on:
// the begins and ends of slices that reach into it, and the last switch, counter value and thread
// name before it. They are moved to the nanoseconds just outside the window, in their own order.
// So all that starts and ends inside the window is exact, and what was clipped can be told from it.

namespace tracebraid::perfetto::relay {

/// A recording and a uuid.
using TrackKey = std::pair<std::uint32_t, std::uint64_t>;

/// What the events that stay refer to.
struct Needs {
  /// By sequence and the position at which its state was cleared: the last packet that stays.
  std::map<std::pair<std::uint32_t, std::uint64_t>, std::uint64_t> states;
  std::set<TrackKey> tracks;
};

/// A chunk of which something may stay.
struct CutChunk {
  const reader::ChunkIndex* index;
  /// If not, a bundle can only stay for what `Cut::carries`.
  bool reads_all_bundles = true;
};

/// Which packets and events of one source the user's window and filters keep.
class Cut {
public:
  explicit Cut(const Relay& relay);

  [[nodiscard]] bool keeps_all() const { return !has_window_ && selection_.events.empty(); }

  [[nodiscard]] std::span<const CutChunk> chunks() const { return chunks_; }
  /// Whether something from outside the window stays in one of `count` packets.
  [[nodiscard]] bool carries(std::uint64_t position, std::uint64_t count = 1) const;

  /// The time at which to write an event, or nothing if it goes.
  [[nodiscard]] std::optional<Time> admit(Item item, Time time) const {
    if (selection_.window.contains(time)) [[likely]] {
      return time;
    }
    const auto carried = carried_.find(item);
    return carried == carried_.end() ? std::nullopt : std::optional(carried->second);
  }
  [[nodiscard]] bool wants(std::string_view name) const {
    return selection_.events.empty() || selection_.wants(name);
  }
  [[nodiscard]] bool filters_by_name() const { return !selection_.events.empty(); }
  [[nodiscard]] Time last_time() const { return selection_.window.last; }
  /// Where to put a packet that stays whatever its time.
  [[nodiscard]] Time clamp(Time time) const {
    return time == no_time ? time : std::clamp(time, earliest_, selection_.window.last);
  }

  /// What goes before the events of the bundle at this position.
  [[nodiscard]] std::span<const LostEnd> lost_ends(std::uint64_t position) const {
    const auto found = outline_.lost_ends.find(position);
    return found == outline_.lost_ends.end() ? std::span<const LostEnd>() : found->second;
  }

  /// Whether a packet that stays needs the interned data and defaults that this one leaves.
  [[nodiscard]] bool needs_state(const reader::Packet& packet) const;
  /// For a TrackDescriptor.
  [[nodiscard]] bool needs_track(const reader::Packet& packet) const;

private:
  void carry(const Relay& relay);
  [[nodiscard]] std::vector<CutChunk> chunks_that_stay(const Relay& relay) const;
  [[nodiscard]] bool has_needed_state(const reader::ChunkIndex& chunk) const;
  [[nodiscard]] Needs find_needs(const Relay& relay) const;

  const Selection& selection_;
  bool has_window_;
  Time earliest_ = no_time;  // Before all that is carried.
  std::map<Item, Time> carried_;
  Outline outline_;
  std::optional<Needs> needs_;  // Without them, all state and all tracks stay.
  std::vector<CutChunk> chunks_;
};

}  // namespace tracebraid::perfetto::relay
