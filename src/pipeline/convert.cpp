// Between one clock's readings and the timeline.

#include <fmt/core.h>

#include <limits>
#include <map>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "pipeline/pipeline.hpp"
#include "tracebraid/timeline.hpp"

namespace tracebraid {
namespace {

/// The report lists the clocks by source, and then in each source's own order.
const ClockMap& map_named(const Pipeline& pipeline, std::string_view name) {
  std::vector<std::string> labels;
  for (const ClockReport::Clock& clock : pipeline.clock_report().clocks) {
    labels.push_back(clock.label);
  }
  std::size_t place = 0;
  for (std::size_t source = 0; source < pipeline.sources().size(); ++source) {
    const SourceDescription& described = pipeline.sources()[source]->description;
    const ClockIndex main = described.main_clock == no_clock ? 0 : described.main_clock;
    std::map<std::string, unsigned> uses;  // Any namesake goes by its number too.
    for (ClockIndex clock = 0; clock < described.clocks.size(); ++clock, ++place) {
      const std::string& own = described.clocks[clock].name;
      const std::string numbered = fmt::format("{}/{}#{}", described.name, own, ++uses[own]);
      if ((place < labels.size() && labels[place] == name) || numbered == name ||
          (described.name == name && clock == main)) {
        return *pipeline.alignment().maps[source][clock];
      }
    }
  }
  throw UsageError(printable(
      fmt::format("there is no clock \"{}\". The clocks are: {}", name, join(labels, ", "))));
}

}  // namespace

PlacedTime Timeline::time_of(std::string_view clock, std::uint64_t reading) const {
  const Placement placed = map_named(*pipeline_, clock).place_one(Reading{reading});
  return {placed.time, placed.error == no_bound ? std::nullopt : std::optional(placed.error)};
}

std::optional<std::uint64_t> Timeline::reading_at(std::string_view clock, std::int64_t time) const {
  const ClockMap& map = map_named(*pipeline_, clock);
  const auto time_at = [&](std::uint64_t reading) { return map.place_one(Reading{reading}).time; };
  std::uint64_t low = 0;
  std::uint64_t high = std::numeric_limits<std::uint64_t>::max();
  if (time < time_at(low) || time > time_at(high)) {
    return std::nullopt;
  }
  while (low < high) {
    if (const std::uint64_t middle = low + (high - low) / 2; time_at(middle) < time) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace tracebraid
