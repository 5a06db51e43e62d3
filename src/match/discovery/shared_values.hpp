#pragma once

#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// One field of one event of one device.
struct Column {
  std::uint32_t source = 0;
  std::uint32_t device = 0;
  std::string event;
  /// Only the events with this in their field `name`, where one event serves for many, as Zephyr's
  /// `named_event` does.
  std::string name;
  std::string field;        ///< Empty for the events alone, with no key.
  bool is_typical = false;  ///< Its device stands for many with the same events.

  /// What the user calls these events.
  [[nodiscard]] const std::string& label() const { return name.empty() ? event : name; }

  auto operator<=>(const Column&) const = default;
};

/// Columns of different devices that hold many of the same values, the most promising first, and
/// then those with no key whose names speak of one pulse.
[[nodiscard]] std::vector<std::pair<Column, Column>> find_shared_values(const Catalog& catalog,
                                                                        Workers& workers);

/// True if the names say that both are one signal.
[[nodiscard]] bool name_one_pulse(const Column& a, const Column& b);

}  // namespace tracebraid::match
