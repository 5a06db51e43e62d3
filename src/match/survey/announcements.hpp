#pragma once

#include "clock/evidence/links.hpp"
#include "match/survey/sightings.hpp"

namespace tracebraid::match {

/// The events by which tracers say that a clock may stop or change its rate.
[[nodiscard]] std::vector<Pattern> announcement_patterns();

/// `sightings` are those of `announcement_patterns`.
void add_announcements(const Catalog& catalog, std::span<const Sightings> sightings, Links& links);

}  // namespace tracebraid::match
