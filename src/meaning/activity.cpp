#include "meaning/activity.hpp"

namespace tracebraid::meaning {

std::string_view to_string(ThreadState state) {
  constexpr std::string_view names[] = {"runnable", "runnable", "sleeping", "blocked",
                                        "idle",     "stopped",  "traced",   "parked",
                                        "zombie",   "dead",     "unknown",  "running"};
  return names[static_cast<std::size_t>(state)];
}

void Activity::clear() {
  [](auto&... lists) { (lists.clear(), ...); }(marks, arrows, kernel, identities, slices,
                                               stack_switches, stays, states, counters, flows,
                                               samples, frames, batches);
}

}  // namespace tracebraid::meaning
