#pragma once

#include "meaning/state/model.hpp"

namespace tracebraid::meaning {

/// Adds the marks that show what happened to the clocks of `source` during `window`, and beside
/// them the bound of its times. A source whose clocks ran steadily gets none.
void draw_clock_story(Model& model, std::uint32_t source, TimeSpan window);

}  // namespace tracebraid::meaning
