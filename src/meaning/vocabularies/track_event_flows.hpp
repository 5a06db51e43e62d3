#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "meaning/state/model.hpp"
#include "meaning/state/recent.hpp"

namespace tracebraid::meaning {

/// The three ways in which track events tell of flows: lists of ids, one id with a direction, and
/// events of their own that bind to a slice.
class TrackEventFlows {
public:
  struct Slots {
    explicit Slots(const Fields& fields)
        : ids(fields.payload("flow_ids")),
          terminating_ids(fields.payload("terminating_flow_ids")),
          bind_id(fields.payload("bind_id")),
          direction(fields.payload("flow_direction")),
          binding_point(fields.context("binding_point")) {}

    FieldSlot ids;
    FieldSlot terminating_ids;
    FieldSlot bind_id;
    FieldSlot direction;
    FieldSlot binding_point;
  };

  explicit TrackEventFlows(Model& model) : model_(model) {}

  /// The event has just begun or ended a slice, or is one without duration.
  void take_slice(Occurrence& event, const Slots& field, bool is_new);
  /// An event of phase 's', 't' or 'f'.
  void take_flow_event(Occurrence& event, const Slots& field, char phase, std::uint64_t key);

  void keep(Keeper& keeper) { keeper(under_way_, awaiting_slice_); }

private:
  void depart(Occurrence& event, std::uint64_t key);
  /// False if no such flow is under way. With `goes_on`, its next step leaves from this event.
  bool arrive(Occurrence& event, std::uint64_t key, bool goes_on);

  Model& model_;
  bool is_wanted_ = model_.output.wants.flows || model_.output.wants.marks;
  NameId kind_ = model_.output.names.intern("flow");
  Recent<Departure> under_way_;
  /// Flows that end at the next slice of a track.
  std::unordered_map<TrackId, std::vector<std::uint64_t>> awaiting_slice_;
};

}  // namespace tracebraid::meaning
