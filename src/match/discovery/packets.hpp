#pragma once

#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// What `packets`, `tcp` and `auto` stand for among packet captures. Throws Error where `packets`
/// finds no rule.
[[nodiscard]] std::vector<Rule> rules_for_captures(const Catalog& catalog, const Request& request,
                                                   Workers& workers);

}  // namespace tracebraid::match
