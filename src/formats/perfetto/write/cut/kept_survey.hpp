#pragma once

#include <vector>

#include "formats/perfetto/write/cut/survey.hpp"

namespace tracebraid::perfetto::relay {

struct Surroundings {
  Outline outline;
  std::vector<Reach> reaches;  ///< Those that enter the window. An event may have several.
};

/// From the index, or else by a survey, which is then kept there.
[[nodiscard]] Surroundings find_surroundings(const Relay& relay, TimeSpan window);

}  // namespace tracebraid::perfetto::relay
