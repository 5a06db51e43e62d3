#include "meaning/vocabularies/zephyr/foresight.hpp"

#include "base/text.hpp"

namespace tracebraid::meaning {

bool is_zephyr_idle_thread(std::string_view name) {
  return name == "idle" || glob_matches("idle ??", name);
}

bool Foresight::is_asleep(Place now, const Machine& machine, std::uint64_t handle) {
  // A thread that is kept off a busy CPU for so many switches counts as ready.
  constexpr std::size_t farthest = 4096;

  if (!later_) {
    start_at(now.time);
  }
  while ((!turns_.empty() || read_more()) && turns_.front().place <= now) {
    turns_.pop_front();
  }
  for (std::size_t index = 0; index < farthest && (index < turns_.size() || read_more()); ++index) {
    const Turn& turn = turns_[index];
    if (turn.machine == &machine && (turn.handle == handle || (turn.is_idle && !turn.is_wakeup))) {
      return turn.is_wakeup || turn.handle != handle;
    }
  }
  return false;
}

void Foresight::start_at(Time time) {
  Selection selection{.window = {time, end_of_time},
                      .sources = std::vector<bool>(model_.braid.sources().size()),
                      .is_quiet = true};
  selection.sources[source_] = true;
  for (const std::string_view name : split(events, ' ')) {
    selection.events.emplace_back(name);
  }
  later_ = model_.braid.in_order(selection);
}

bool Foresight::read_more() {
  const std::size_t before = turns_.size();
  for (EventRun run; turns_.size() == before && later_->next(run);) {
    for (const EventRef event : run.events) {
      const auto handle = event.type().find("thread_id");
      const auto name = event.type().find("name");
      const bool has_name = name && event.field(*name).kind() == Kind::text;
      last_read_.advance(event.row->time);
      turns_.push_back({last_read_, model_.stream(source_, event.row->stream).machine,
                        handle ? event.field(*handle).as_unsigned() : 0,
                        event.type().name != "thread_switched_in",
                        has_name && is_zephyr_idle_thread(event.field(*name).text())});
    }
  }
  return turns_.size() != before;
}

}  // namespace tracebraid::meaning
