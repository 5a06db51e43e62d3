#pragma once

#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "model/time.hpp"

// What lasts through a whole pass, and is referred to by number: names, threads and tracks. Passes
// over the same events give the same numbers to threads, so tables can be joined by them.

namespace tracebraid::meaning {

using NameId = std::uint32_t;
using ThreadId = std::uint32_t;
using TrackId = std::uint32_t;
inline constexpr ThreadId no_thread = std::numeric_limits<ThreadId>::max();
inline constexpr TrackId no_track = std::numeric_limits<TrackId>::max();

/// Numbers each distinct text, from 0 for the empty one. The texts stay where they are.
class Names {
public:
  Names() { intern({}); }

  NameId intern(std::string_view text) {
    auto found = ids_.find(text);
    if (found == ids_.end()) {
      const auto id = static_cast<NameId>(texts_.size());
      found = ids_.emplace(texts_.emplace_back(text), id).first;
    }
    return found->second;
  }
  /// A copy that lives as long as this does.
  std::string_view keep(std::string_view text) { return texts_[intern(text)]; }

  [[nodiscard]] std::string_view operator[](NameId id) const { return texts_[id]; }
  [[nodiscard]] std::size_t size() const { return texts_.size(); }

private:
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, NameId> ids_;
};

/// A row of the timeline. All but its name and kind is inherited by the tracks below it.
struct Track {
  enum class Kind : std::uint8_t {
    group,  ///< A source, or one of its machines.
    plain,
    process,
    thread,
    counter,
  };

  Kind kind = Kind::plain;
  NameId name = 0;
  TrackId parent = no_track;
  std::uint32_t source = 0;
  std::uint32_t machine = 0;
  bool in_process = false;  ///< It is a process or a thread, or lies below one.
  std::int64_t pid = 0;     ///< A thread whose process is not known stands for one.
  std::int64_t tid = 0;
  ThreadId thread = no_thread;
  std::optional<std::uint32_t> cpu;
  Time since = no_time;
  bool is_interrupts = false;  ///< Its outermost slices are the interrupt handlers of `cpu`.
  std::optional<std::uint64_t> context_id;  ///< Of the code whose calls a hardware trace puts here.
};

struct Thread {
  ThreadId id = no_thread;
  std::uint32_t machine = 0;
  std::uint32_t source = 0;  ///< The first that told of it.
  std::int64_t tid = 0;
  std::int64_t pid = 0;  ///< 0 while it is not known.
  std::int64_t parent_pid = 0;
  std::int32_t priority = 0;
  std::string_view name;
  TrackId track = no_track;
  bool introduced = false;  ///< The activity has its present name and process.
  bool track_is_named = false;
  bool is_newborn = false;  ///< It was forked, and has not yet run.
};

[[nodiscard]] inline ThreadId id_of(const Thread* thread) {
  return thread != nullptr ? thread->id : no_thread;
}

}  // namespace tracebraid::meaning
