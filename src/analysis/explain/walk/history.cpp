#include "analysis/explain/walk/history.hpp"

namespace tracebraid::analysis {
namespace {

/// Leaves the entry that holds at `time`, and all later ones. Returns how many went.
template <typename Entry>
std::size_t drop_before(std::vector<Entry>& list, Time time) {
  constexpr std::size_t small = 16;
  const Entry* first_kept = before(list, time);
  if (first_kept == nullptr) {
    return 0;
  }
  const std::size_t had = list.size();
  list.erase(list.begin(), list.begin() + (first_kept - list.data()));
  if (list.capacity() > std::max(4 * had, small)) {  // Its lane has become quiet.
    list.shrink_to_fit();
  }
  return had - list.size();
}

}  // namespace

void History::trim(Time needed, Time now) {
  const std::uint64_t added = forgotten_ + entries_;
  checks_.push_back({now, added});
  while (added - checks_.front().added > most_entries / 2) {
    checks_.pop_front();
  }
  if (entries_ >= most_entries + 4 * lanes.size()) {
    forget_before(std::max(needed, checks_.front().time));
  } else if (needed > horizon_ && entries_ >= 2 * kept_ + lanes.size()) {
    forget_before(needed);
  }
  next_check_ = entries_ + entries_between_checks;
}

void History::forget_before(Time time) {
  if (time <= horizon_) {
    return;
  }
  horizon_ = time;
  std::size_t dropped = drop_before(links, time);
  for (Lane& lane : lanes) {
    dropped += drop_before(lane.statuses, time) + drop_before(lane.tops, time) +
               drop_before(lane.functions, time) + drop_before(lane.tenants, time) +
               drop_before(lane.arrivals, time) + drop_before(lane.sendings, time);
    drop_before(lane.losses, time);
  }
  for (std::vector<Loss>& losses : machine_losses) {
    drop_before(losses, time);
  }
  forgotten_ += dropped;
  entries_ -= dropped;
  kept_ = entries_;
}

Time History::handler_begin(LaneId cpu, Time time) const {
  std::span<const Top> tops = up_to(lanes[cpu].tops, time);
  // A coarse clock gives the handler's exit the time of what it did last.
  while (!tops.empty() && tops.back().handler == 0 && tops.back().time == time) {
    tops = tops.first(tops.size() - 1);
  }
  Time begin = time;
  for (auto top = tops.rbegin(); top != tops.rend() && top->handler != 0; ++top) {
    begin = top->time;
  }
  return begin;
}

const Arrival* History::arrival_in_handler(LaneId cpu, Time time) const {
  const std::span<const Arrival> arrivals = up_to(lanes[cpu].arrivals, time);
  return !arrivals.empty() && arrivals.back().time >= handler_begin(cpu, time) ? &arrivals.back()
                                                                               : nullptr;
}

}  // namespace tracebraid::analysis
