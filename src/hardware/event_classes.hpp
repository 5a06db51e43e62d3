#pragma once

#include <algorithm>
#include <initializer_list>
#include <string>

#include "hardware/flow/flow.hpp"
#include "model/event_class.hpp"

// For the events of a protocol's own.

namespace tracebraid::coresight {

[[nodiscard]] inline Field number_field(std::string name) {
  return {std::move(name), plain_type(Kind::unsigned_integer)};
}
[[nodiscard]] inline Field hex_field(std::string name) { return {std::move(name), address_type()}; }
[[nodiscard]] inline Field flag_field(std::string name) {
  return {std::move(name), plain_type(Kind::boolean)};
}
[[nodiscard]] inline Field text_field(std::string name) {
  return {std::move(name), plain_type(Kind::text)};
}

inline void add_event(Flow& flow, const EventClass& type, std::initializer_list<Slot> values,
                      bool at_timestamp = false) {
  std::ranges::copy(values, flow.event(type, at_timestamp));
}

}  // namespace tracebraid::coresight
