#include "formats/perfetto/write/layout.hpp"

#include <algorithm>

namespace tracebraid::perfetto {
namespace {

/// The source that gets machine 0. Much of Perfetto's viewer looks at no other machine, so a
/// Perfetto source comes first, and then the reference.
std::uint32_t leading_source(const Braid& braid) {
  const auto rank = [&](std::uint32_t source) {
    return (braid.selection().sources[source] ? 4 : 0) +
           (is_perfetto(*braid.sources()[source]) ? 2 : 0) +
           (source == braid.alignment().reference_source ? 1 : 0);
  };
  std::uint32_t best = 0;
  for (std::uint32_t source = 1; source < braid.sources().size(); ++source) {
    best = rank(source) > rank(best) ? source : best;
  }
  return best;
}

}  // namespace

Layout::Layout(const Braid& braid) : hosts(braid.sources()), machine_by_host(hosts.all().size()) {
  std::vector<bool> placed(hosts.all().size());
  const auto place = [&](std::uint32_t source) {
    const std::size_t traces = braid.sources()[source]->description.traces.size();
    for (std::uint32_t trace = 0; trace < std::max<std::size_t>(traces, 1); ++trace) {
      const std::uint32_t host = hosts.of(source, trace);
      if (placed[host]) {
        continue;
      }
      placed[host] = true;
      // The relay adds the further machines of a source that is passed on.
      if (is_perfetto(*braid.sources()[source])) {
        machine_by_host[host] = trace == 0 ? add_machine(braid.sources()[source]->description.name)
                                           : machine_of(source);
      } else {
        machine_by_host[host] = add_machine(hosts.all()[host].name);
      }
    }
  };
  place(leading_source(braid));
  for (std::uint32_t source = 0; source < braid.sources().size(); ++source) {
    if (braid.selection().sources[source]) {
      place(source);
    }
  }

  // With nothing to keep clear of, small ids save an eighth of the file.
  if (!is_perfetto(*braid.sources()[leading_source(braid)])) {
    own_sequence = 1;
    own_ids = 1;
  }

  const TimeSpan extent = braid.extent();
  start = extent.first <= extent.last ? extent.first : 0;
  include(start);
}

std::uint32_t Layout::add_machine(std::string name) {
  const auto id = static_cast<std::uint32_t>(machines.size());
  machines.push_back({id, std::move(name)});
  return id;
}

}  // namespace tracebraid::perfetto
