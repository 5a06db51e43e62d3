#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "meaning/state/output.hpp"
#include "meaning/state/slice_stacks.hpp"

namespace tracebraid::meaning {

/// Tracks for operations that overlap, such as requests in flight. Each has a track to itself while
/// it lasts, and then hands it on, so a million of them need only as many as ever ran at once.
class AsyncTracks {
public:
  AsyncTracks(Output& output, const SliceStacks& slices) : output_(output), slices_(slices) {}

  /// The track of an operation, whose `key` is a hash of all that identifies it. If it has none, it
  /// gets one of this name below `parent`. Call `release` once the slice is begun or marked.
  TrackId acquire(std::uint64_t key, TrackId parent, NameId name) {
    const auto [entry, is_new] = in_use_.try_emplace(key);
    if (is_new) {
      std::vector<TrackId>& idle = idle_[{parent, name}];
      if (idle.empty()) {
        idle.push_back(output_.add_child(parent, name));
      }
      entry->second = idle.back();
      idle.pop_back();
    }
    return entry->second;
  }

  /// `no_track` if the operation is not under way.
  [[nodiscard]] TrackId find(std::uint64_t key) const {
    const auto found = in_use_.find(key);
    return found != in_use_.end() ? found->second : no_track;
  }

  /// Takes the operation's track back, unless a slice is open on it.
  void release(std::uint64_t key) {
    const auto found = in_use_.find(key);
    if (found != in_use_.end() && slices_.depth(found->second) == 0) {
      const Track& track = output_.tracks[found->second];
      idle_[{track.parent, track.name}].push_back(found->second);
      in_use_.erase(found);
    }
  }

  void keep(Keeper& keeper) { keeper(in_use_, idle_); }

private:
  Output& output_;
  const SliceStacks& slices_;
  std::unordered_map<std::uint64_t, TrackId> in_use_;
  std::map<std::pair<TrackId, NameId>, std::vector<TrackId>> idle_;
};

}  // namespace tracebraid::meaning
