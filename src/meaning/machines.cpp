#include "meaning/machines.hpp"

#include <algorithm>
#include <map>

namespace tracebraid {
namespace {

bool share_a_clock(const SourceDescription& left, const SourceDescription& right) {
  return std::ranges::any_of(left.clocks, [&](const Clock& clock) {
    return !clock.identity.empty() && std::ranges::any_of(right.clocks, [&](const Clock& other) {
      return other.identity == clock.identity;
    });
  });
}

}  // namespace

Machines::Machines(std::span<const std::unique_ptr<Source>> sources) : by_trace_(sources.size()) {
  std::map<std::string, std::vector<std::uint32_t>> by_stated_name;
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    const SourceDescription& description = sources[source]->description;
    const std::size_t first_new = all_.size();
    const auto add = [&](const std::string& name) {
      all_.push_back({description.name + "/" + name, source});
      return static_cast<std::uint32_t>(all_.size() - 1);
    };
    const auto is_shared = [&](std::uint32_t machine) {
      const std::uint32_t owner = all_[machine].source;
      return owner == source || share_a_clock(sources[owner]->description, description);
    };

    for (const Trace& trace : description.traces) {
      if (trace.machine.empty()) {
        by_trace_[source].push_back(add(trace.name));
        continue;
      }
      std::vector<std::uint32_t>& namesakes = by_stated_name[trace.machine];
      const auto found = std::ranges::find_if(namesakes, is_shared);
      by_trace_[source].push_back(
          found != namesakes.end() ? *found : namesakes.emplace_back(add(trace.machine)));
    }
    if (description.traces.empty()) {
      by_trace_[source].push_back(add({}));
    }
    if (all_.size() == first_new + 1) {
      all_.back().name = description.name;
    }
  }
}

}  // namespace tracebraid
