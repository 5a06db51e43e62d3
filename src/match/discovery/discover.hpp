#pragma once

#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// One field of one event of one device.
struct Column {
  std::uint32_t source = 0;
  std::uint32_t device = 0;
  std::string event;
  std::string field;

  auto operator<=>(const Column&) const = default;
};

/// Columns of different devices that hold many of the same values, the most promising first.
[[nodiscard]] std::vector<std::pair<Column, Column>> find_shared_values(const Catalog& catalog,
                                                                        Workers& workers);

/// The rules that the events themselves prove: `--match auto`.
[[nodiscard]] std::vector<Rule> discover_rules(const Catalog& catalog, const Options& options,
                                               Workers& workers);

}  // namespace tracebraid::match
