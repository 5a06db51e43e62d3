#pragma once

#include <deque>
#include <map>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "meaning/activity.hpp"
#include "meaning/resume/keeper.hpp"

namespace tracebraid::meaning {

/// The names, threads and tracks so far, and the activity that is being gathered.
class Output {
public:
  explicit Output(const Wants& wanted) : wants(wanted) {}

  TrackId add_track(Track track) {
    track.since = now.time;
    tracks.push_back(track);
    return static_cast<TrackId>(tracks.size() - 1);
  }

  /// A new track below `parent`.
  TrackId add_child(TrackId parent, NameId name, Track::Kind kind = Track::Kind::plain) {
    Track track = tracks[parent];
    track.kind = kind;
    track.name = name;
    track.parent = parent;
    return add_track(track);
  }

  /// The one track of this name and kind below `parent`.
  TrackId child(TrackId parent, std::string_view name, Track::Kind kind = Track::Kind::plain) {
    const NameId id = names.intern(name);
    const auto [entry, is_new] = children_.try_emplace({parent, id, kind});
    if (is_new) {
      entry->second = add_child(parent, id, kind);
    }
    return entry->second;
  }

  void keep(Keeper& keeper) {
    // Restoring a name interns it, and so gives it the number that it had.
    std::vector<std::string_view> texts(names.size());
    std::ranges::generate(texts, [&, id = NameId{0}]() mutable { return names[id++]; });
    keeper(texts);
    keeper(tracks, threads, waits, now, source, children_);
  }

  const Wants wants;
  Names names;
  std::vector<Track> tracks;
  std::deque<Thread> threads;  ///< By ThreadId.
  /// The names of the slices in which a thread is known to do nothing but wait.
  std::set<NameId> waits;
  Activity activity;
  /// Some names came from programs and their debug files, which the index knows nothing of.
  bool rests_on_programs = false;

  /// Of the event that is being read.
  Placement now;
  std::uint32_t source = 0;
  /// False before the window, where events only leave their state behind.
  bool showing = false;

private:
  std::map<std::tuple<TrackId, NameId, Track::Kind>, TrackId> children_;
};

}  // namespace tracebraid::meaning
