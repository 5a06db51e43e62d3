#include "meaning/vocabularies/track_event_flows.hpp"

#include "base/bytes.hpp"
#include "base/digits.hpp"
#include "base/text.hpp"

namespace tracebraid::meaning {
namespace {

/// The flows whose ids a field lists, as "[1,2]".
std::vector<std::uint64_t> listed_flows(const Occurrence& event, FieldSlot field) {
  std::vector<std::uint64_t> keys;
  if (const std::string_view list = event.text(field); list.size() > 2) {
    for (const std::string_view digits : split(list.substr(1, list.size() - 2), ',')) {
      if (const std::optional<std::uint64_t> id = parse_unsigned(digits)) {
        keys.push_back(hash_with(event.trace_key(), *id));
      }
    }
  }
  return keys;
}

}  // namespace

void TrackEventFlows::take_slice(Occurrence& event, const Slots& field, bool is_new) {
  if (!is_wanted_ || event.slice == no_slice) {
    return;
  }
  if (is_new && !awaiting_slice_.empty()) {
    if (const auto waiting = awaiting_slice_.extract(event.track)) {
      for (const std::uint64_t key : waiting.mapped()) {
        arrive(event, key, false);
      }
    }
  }
  if (field.bind_id && field.direction) {
    const std::uint64_t key = hash_with(event.trace_key(), *event.key(field.bind_id));
    const std::string_view direction = event.text(field.direction);
    if (direction == "out" || (!arrive(event, key, direction == "inout") && direction != "in")) {
      depart(event, key);
    }
  }
  for (const std::uint64_t key : listed_flows(event, field.ids)) {
    if (!arrive(event, key, true)) {
      depart(event, key);
    }
  }
  for (const std::uint64_t key : listed_flows(event, field.terminating_ids)) {
    arrive(event, key, false);
    under_way_.erase(key);
  }
}

void TrackEventFlows::take_flow_event(Occurrence& event, const Slots& field, char phase,
                                      std::uint64_t key) {
  if (!is_wanted_) {
    return;
  }
  if (phase == 's') {
    depart(event, key);
  } else if (phase == 't' || event.text(field.binding_point) == "e") {
    arrive(event, key, phase == 't');
  } else if (under_way_.find(key) != nullptr) {
    awaiting_slice_[event.track].push_back(key);
  }
}

void TrackEventFlows::depart(Occurrence& event, std::uint64_t key) {
  under_way_.put(key, model_.arrows.depart(model_.flow_end(event), event.show, {.kind = kind_}));
}

bool TrackEventFlows::arrive(Occurrence& event, std::uint64_t key, bool goes_on) {
  Departure* flow = under_way_.find(key);
  if (flow != nullptr) {
    Departure copy = *flow;
    model_.arrows.arrive(goes_on ? *flow : copy, model_.flow_end(event), event.show);
  }
  return flow != nullptr;
}

}  // namespace tracebraid::meaning
