#include "formats/perfetto/write/cut/sweep.hpp"

#include <algorithm>

namespace tracebraid::perfetto::relay {

void Sweep::take(const Mark& mark) {
  now_ = std::max(now_, mark.time);
  const Event event{mark.time, mark.item};
  switch (mark.kind) {
    case Mark::Kind::call: begin_slice(mark, send(mark, {event})); break;
    case Mark::Kind::begin: begin_slice(mark); break;
    case Mark::Kind::end: end_slice(mark.key, event); break;
    case Mark::Kind::whole_slice: reach_forward(event, static_cast<Time>(mark.link)); break;
    case Mark::Kind::value: take_value(mark.key, event); break;
    case Mark::Kind::forget: forget_value(mark.key); break;
    case Mark::Kind::step: take_step(mark); break;
    case Mark::Kind::task_switch: take_switch(mark.key, event); break;
    case Mark::Kind::overflow: take_overflow(mark); break;
    case Mark::Kind::one_way_call: send(mark, {event}); break;
    case Mark::Kind::reply: send(mark, {event, end_slice(mark.key, event).value_or(event)}); break;
    case Mark::Kind::delivery: take_delivery(mark); break;
  }
}

void Sweep::finish() {
  now_ = end_of_time;
  for (const auto& entry : open_) {
    for (const OpenSlice& slice : entry.second) {
      release(slice);
    }
  }
  for (const auto& entry : last_switches_) {
    release(entry.second);
  }
  for (const auto& entry : in_flight_) {
    release(entry.second->events);
  }
  for (const auto& entry : values_) {
    release(entry.second);
  }
  for (const auto& entry : steps_) {
    release(entry.second.events);
  }
}

void Sweep::release(const std::vector<Event>& events) {
  for (const Event& event : events) {
    release(event);
  }
}

void Sweep::release(const OpenSlice& slice) {
  release(slice.begin);
  if (slice.call) {
    release(slice.call->events);
  }
}

void Sweep::reach_forward(const Event& event, Time until) {
  if (until > event.first) {
    take_reach_({event.first, until, event.second});
  }
}

void Sweep::reach_back(const Event& event, Time from) {
  if (from < event.first) {
    take_reach_({event.first, from, event.second});
  }
}

std::shared_ptr<Sweep::Sent> Sweep::send(const Mark& mark, std::vector<Event> events) {
  std::shared_ptr<Sent>& sent = in_flight_[mark.link];
  if (sent) {
    release(sent->events);
  }
  return sent = std::make_shared<Sent>(Sent{mark.kind, std::move(events)});
}

void Sweep::begin_slice(const Mark& mark, std::shared_ptr<Sent> call) {
  open_[mark.key].push_back({{mark.time, mark.item}, std::move(call), mark.stream, mark.tid});
}

/// Returns the slice's begin.
std::optional<Sweep::Event> Sweep::end_slice(std::uint64_t key, const Event& end) {
  const auto stack = open_.find(key);
  if (stack == open_.end()) {
    return std::nullopt;
  }
  const OpenSlice& slice = stack->second.back();
  const Event begin = slice.begin;
  release(slice);
  reach_back(end, begin.first);
  // A server that is still at work needs the call, which must then end as it did.
  if (slice.call && slice.call->events.front() == begin) {
    slice.call->events.push_back(end);
  }
  stack->second.pop_back();
  if (stack->second.empty()) {
    open_.erase(stack);
  }
  return begin;
}

/// An end does not say whose it is, so a thread that may have lost one loses all its open slices.
void Sweep::take_overflow(const Mark& mark) {
  std::vector<LostEnd> ends;
  std::erase_if(open_, [&](const auto& entry) {
    const std::vector<OpenSlice>& stack = entry.second;
    if (stack[0].tid == 0 || std::ranges::count(stack, mark.stream, &OpenSlice::stream) == 0) {
      return false;
    }
    for (const OpenSlice& slice : stack) {
      release(slice);
      ends.push_back({mark.time, stack[0].tid});
    }
    return true;
  });
  if (!ends.empty()) {
    std::ranges::sort(ends, {}, &LostEnd::tid);
    lost_ends[mark.item.position] = std::move(ends);
  }
}

void Sweep::take_value(std::uint64_t key, const Event& event) {
  if (const auto [value, is_new] = values_.try_emplace(key, event); !is_new) {
    release(std::exchange(value->second, event));
  }
}

void Sweep::forget_value(std::uint64_t key) {
  if (const auto value = values_.extract(key)) {
    release(value.mapped());
  }
}

void Sweep::take_step(const Mark& mark) {
  Steps& steps = steps_[mark.key];
  if (std::exchange(steps.link, mark.link) != mark.link) {
    release(std::exchange(steps.events, {}));
  }
  steps.events.emplace_back(mark.time, mark.item);
}

/// Two switches are kept, because the trace processor uses up a CPU's first compact one.
void Sweep::take_switch(std::uint64_t key, const Event& event) {
  std::vector<Event>& last = last_switches_[key];
  if (!last.empty()) {
    reach_back(event, last.back().first);
  }
  if (last.size() == 2) {
    release(last.front());
    last.erase(last.begin());
  }
  last.push_back(event);
}

/// A call's delivery begins the server's slice, and a reply's ends the client's.
void Sweep::take_delivery(const Mark& mark) {
  const auto transaction = in_flight_.extract(mark.link);
  if (transaction.empty()) {
    return;
  }
  const Sent& sent = *transaction.mapped();
  if (sent.kind == Mark::Kind::call) {
    begin_slice(mark, transaction.mapped());
    return;
  }
  release(sent.events);
  if (const std::optional<Event> call = sent.kind == Mark::Kind::reply
                                            ? end_slice(mark.key, {mark.time, mark.item})
                                            : std::nullopt) {
    for (const Event& part : sent.events) {
      reach_back(part, call->first);
    }
  }
}

}  // namespace tracebraid::perfetto::relay
