#pragma once

#include <vector>

#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// The rules that the events themselves prove: `--match auto`.
[[nodiscard]] std::vector<Rule> discover_rules(const Catalog& catalog, const Options& options,
                                               const std::shared_ptr<Spool>& spool,
                                               Workers& workers);

}  // namespace tracebraid::match
