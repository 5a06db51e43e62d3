#pragma once

#include <cstdint>
#include <vector>

#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// Walks the ends of the matched messages in step with the events. A message's arrow has its place
/// in `Alignment::messages` as its number.
class MessageEnds {
public:
  /// Keeps the messages of which the user's selection has both ends.
  explicit MessageEnds(Model& model);

  /// Adds the arrows at this event to `Model::far_flows`.
  void attach(EventRef event, std::uint32_t source) {
    if (next_ != ends_.size() && ends_[next_].time <= event.row->time) [[unlikely]] {
      search(event, source);
    }
  }

  /// The ends before `time` that no event took, as in a source that is not interpreted, get a mark
  /// of their own.
  void pass(Time time);

  /// A track for the ends of arrows that cannot be drawn at their own events.
  TrackId track_of(std::uint32_t source);
  /// The name of such a mark. It differs from the event's, so that no event counts twice.
  NameId name_for(const EventClass& type);

private:
  struct End {
    Time time;
    std::uint32_t message;
    bool is_receiver;
    bool taken;
  };

  void search(EventRef event, std::uint32_t source);
  [[nodiscard]] MessageEnd event_of(const End& end) const;

  Model& model_;
  std::vector<End> ends_;
  std::size_t next_ = 0;
  ClassCache<NameId> names_;
};

}  // namespace tracebraid::meaning
