#include "analysis/explain/visits.hpp"

#include <algorithm>

#include "base/bytes.hpp"

namespace tracebraid::analysis {

std::vector<Visit> visits_of(const Paths& paths, const Path& path) {
  std::vector<Visit> visits;
  for (const PathStep& step : path.steps) {
    const Circumstance& what = paths.circumstances[step.circumstance];
    if (what.state == StepState::message && what.by != what.source) {
      continue;
    }
    if (!visits.empty() && visits.back().source == what.source &&
        visits.back().end() == step.time) {
      visits.back().steps = {visits.back().steps.data(), &step + 1};
    } else {
      visits.push_back({what.source, {&step, 1}});
    }
  }
  return visits;
}

TimeSpan window_around(const Path& path) {
  const Int128 margin = path.duration / 10 + 1;
  const auto on_timeline = [](Int128 time) {
    return static_cast<Time>(std::clamp<Int128>(time, no_time + 1, end_of_time));
  };
  return {on_timeline(path.time - margin), on_timeline(path.time + margin + path.duration)};
}

}  // namespace tracebraid::analysis
