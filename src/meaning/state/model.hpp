#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "meaning/occurrence.hpp"
#include "meaning/state/arrows.hpp"
#include "meaning/state/async_tracks.hpp"
#include "model/braid.hpp"

namespace tracebraid::meaning {

/// All that the events so far have told, for the vocabularies to read and to add to.
class Model {
public:
  Model(const Braid& timeline, const Wants& wants);

  [[nodiscard]] StreamState& stream(std::uint32_t source, std::uint32_t index) {
    return streams_[source][index];
  }
  [[nodiscard]] TrackId group_of(std::uint32_t source) const { return groups_[source]; }
  [[nodiscard]] const Machine& machine(std::uint32_t id) const { return machines_[id]; }

  /// The thread that the event names, or else the one that runs on its CPU. May be null.
  static Thread* thread_of(Occurrence& event);
  /// The track of that thread, or else of the event's stream.
  TrackId task_track(Occurrence& event);
  /// The same, but the CPU's interrupt track during an interrupt.
  TrackId track_of(Occurrence& event);
  TrackId stream_track(Occurrence& event);
  /// Where the tracks of the event's machine go that belong to no process.
  [[nodiscard]] TrackId machine_track(const Occurrence& event) const;

  // As in SliceStacks. They set the event's `track`, `slice` and `drawn`, and heed its filter.
  void begin(Occurrence& event, TrackId track, NameId name, const SliceKey& key,
             const Notes* notes = nullptr);
  void instant(Occurrence& event, TrackId track, NameId name);
  void end(Occurrence& event, TrackId track, const SliceKey& key);
  void unwind(Occurrence& event, TrackId track, const SliceKey& key);
  void leave(Occurrence& event, TrackId track, const SliceKey& key);

  /// The counter of this name below a thread's, a process's, a CPU's or a machine's track.
  TrackId counter_track(TrackId owner, std::string_view name) {
    return output.child(owner, name, Track::Kind::counter);
  }
  void count(const Occurrence& event, TrackId track, double value);
  /// A sample of what is `counted`. `stack` is an array of function names, outermost first.
  void sample(Occurrence& event, std::string_view counted, std::uint64_t weight, ValueRef stack);

  /// The event as one end of a flow. Call it after the event's slice was begun or ended.
  FlowEnd flow_end(Occurrence& event);

  /// The window opens at `output.now`: shows what holds at that time.
  void cut_in();

  /// Tells the user of a problem with the events, once.
  void report(const Problem& problem);

  /// Before the window: all but `slices`, which may point to what the vocabularies hold.
  void keep(Keeper& keeper);

  const Braid& braid;
  Output output;
  SliceStacks slices{output};
  AsyncTracks async_tracks{output, slices};
  Schedule schedule{output};
  Arrows arrows;

private:
  /// Threads are not below their source's group, which would be empty and hidden. Among several
  /// sources it gets a mark with the trace's environment, to tell which machine is whose.
  void sign(const Occurrence& event);

  std::map<const Trace*, Notes> signatures_;
  std::vector<TrackId> groups_;
  std::deque<Machine> machines_;
  std::vector<std::vector<StreamState>> streams_;
  std::map<TrackId, CounterValue> counters_before_cut_;
  std::vector<Problem> reported_;
};

}  // namespace tracebraid::meaning
