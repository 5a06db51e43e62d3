#pragma once

#include "model/braid.hpp"
#include "tracebraid/profile.hpp"

namespace tracebraid::analysis {

/// Takes a pass over the selected events. Throws Error if they hold nothing of that weight.
[[nodiscard]] Profile measure_profile(const Braid& braid, const ProfileOptions& options);

}  // namespace tracebraid::analysis
