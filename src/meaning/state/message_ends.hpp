#pragma once

#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// Walks the ends of the matched messages in step with the events, and holds only those in flight.
/// A message's arrow has its place in `Alignment::messages` as its number.
class MessageEnds {
public:
  /// Keeps the messages of which the user's filters and `window` have both ends.
  MessageEnds(Model& model, TimeSpan window);

  /// Makes the event an end of its messages' arrows and flows.
  void attach(Occurrence& event) {
    if (event.time() >= next_time_) [[unlikely]] {
      search(event);
    }
  }

  /// The events are over. Deals with a run's worth of the ends left, and says if that was all.
  bool pass_some();

  /// A track for the ends of arrows that cannot be drawn at their own events.
  TrackId track_of(std::uint32_t source);
  /// The name of such a mark. It differs from the event's, so that no event counts twice.
  NameId name_for(const EventClass& type);

private:
  struct End {
    Placement at;
    std::uint64_t message;
    bool is_receiver;
    NameId kind;
    MessageEnd event;
  };

  static bool is_later(const End& left, const End& right);
  [[nodiscard]] bool is_selected(const End& end);
  void load_next();
  /// The ends before `time` that no event took, as in a source that is not interpreted, get a mark
  /// of their own.
  void pass(Time time);
  void search(Occurrence& event);
  void add_unclaimed(const End& end);
  void join(const End& end, const FlowEnd& here);

  Model& model_;
  const Alignment& alignment_;
  TimeSpan window_;
  Messages::Iterator next_;
  Time load_time_ = no_time;  // No end of `next_` or a later message is earlier.
  Time next_time_ = no_time;  // Nor is any end at all.
  std::vector<End> ahead_;    // A heap, with the earliest on top.
  std::vector<End> due_;      // Those at the present time, the first last.
  std::unordered_map<std::uint64_t, FlowEnd> first_ends_;  // By message.
  ClassCache<bool> wanted_;
  ClassCache<NameId> names_;
};

}  // namespace tracebraid::meaning
