#include "meaning/machines.hpp"

#include <algorithm>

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
  std::vector<std::string> host_names;
  for (std::uint32_t source = 0; source < sources.size(); ++source) {
    const SourceDescription& description = sources[source]->description;
    const std::size_t first_new = hosts_.size();
    if (description.format != "ctf" || description.traces.empty()) {
      by_trace_[source].assign(std::max<std::size_t>(description.traces.size(), 1),
                               static_cast<std::uint32_t>(first_new));
      hosts_.push_back({description.name, source});
      host_names.emplace_back();
      continue;
    }

    for (const Trace& trace : description.traces) {
      const std::string host_name = trace.setting("hostname");
      const auto is_this_host = [&](std::uint32_t host) {
        const std::uint32_t owner = hosts_[host].source;
        return !host_name.empty() && host_names[host] == host_name &&
               (owner == source || share_a_clock(sources[owner]->description, description));
      };
      std::uint32_t host = 0;
      while (host < hosts_.size() && !is_this_host(host)) {
        ++host;
      }
      if (host == hosts_.size()) {
        hosts_.push_back(
            {description.name + "/" + (host_name.empty() ? trace.name : host_name), source});
        host_names.push_back(host_name);
      }
      by_trace_[source].push_back(host);
    }
    if (hosts_.size() == first_new + 1) {
      hosts_.back().name = description.name;
    }
  }
}

}  // namespace tracebraid
