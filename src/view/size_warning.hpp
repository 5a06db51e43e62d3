#pragma once

#include <cstdint>

#include "model/braid.hpp"

namespace tracebraid::serving {

/// The warning that a merged trace of `bytes` is above `limit`, with a window that would fit.
/// Takes a pass over the events.
[[nodiscard]] Problem size_warning(const Braid& braid, std::uint64_t bytes, std::uint64_t limit);

}  // namespace tracebraid::serving
