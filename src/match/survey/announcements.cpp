#include "match/survey/announcements.hpp"

namespace tracebraid::match {
namespace {

struct Announcer {
  const char* event;
  Announcement::Kind kind;
};

// LTTng puts the subsystem, and applications their provider, before the name.
constexpr Announcer announcers[] = {
    {"*cpu_frequency", Announcement::Kind::frequency},
    {"*clock_set_rate", Announcement::Kind::frequency},
    {"*clk_set_rate", Announcement::Kind::frequency},
    {"*suspend_resume", Announcement::Kind::sleep},
    {"*machine_suspend", Announcement::Kind::sleep},
    {"*pm_system_suspend_e*", Announcement::Kind::sleep},  // Zephyr's _enter and _exit.
    {"*pm_state_set*", Announcement::Kind::sleep},
};

}  // namespace

std::vector<Pattern> announcement_patterns() {
  std::vector<Pattern> patterns;
  for (const Announcer& announcer : announcers) {
    patterns.push_back({announcer.event});
  }
  return patterns;
}

void add_announcements(const Catalog& catalog, std::span<const Sightings> sightings, Links& links) {
  // So many are a governor or an idle loop at work, which the fit would not heed.
  constexpr std::size_t most_of_a_kind = 100'000;
  assert(sightings.size() == std::size(announcers));
  std::map<NodeId, std::vector<Announcement>> by_node;
  for (std::size_t i = 0; i < sightings.size(); ++i) {
    for (const auto& [id, events] : sightings[i]) {
      const Member& member = catalog[id];
      // An operating system's clock keeps its rate whatever the CPU does.
      const bool is_steady = member.clock.kind != Clock::Kind::counter || member.clock.absolute;
      if (events.size() > most_of_a_kind ||
          (is_steady && announcers[i].kind == Announcement::Kind::frequency)) {
        continue;
      }
      for (const Sighting& event : events) {
        by_node[member.node].push_back({member.nominal(event.reading), announcers[i].kind});
      }
    }
  }
  for (auto& [node, announcements] : by_node) {
    std::ranges::stable_sort(announcements, {}, &Announcement::time);
    links.announce(node, std::move(announcements));
  }
}

}  // namespace tracebraid::match
