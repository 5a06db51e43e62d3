#include "formats/perfetto/write/cut.hpp"

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "formats/perfetto/write/marks.hpp"
#include "formats/perfetto/write/rewriter.hpp"

namespace tracebraid::perfetto::relay {
namespace {

using namespace reader;

using TimedItem = std::pair<Time, Item>;

/// Takes marks in time order, and finds those outside the window that matter inside it.
class Sweep {
public:
  explicit Sweep(TimeSpan window) : window_(window) {}

  void take(const Mark& mark);
  void finish() { enter_window(); }

  std::set<TimedItem> before;
  std::set<TimedItem> after;
  std::map<std::uint64_t, std::vector<LostEnd>> lost_ends;  ///< By the position of their bundle.

private:
  /// A binder transaction that was sent.
  struct Sent {
    Mark::Kind kind;
    std::vector<TimedItem> events;  // All that its delivery needs to make sense.
  };
  struct OpenSlice {
    TimedItem begin;
    std::shared_ptr<Sent> call;  // For the client's and the server's side of a binder call.
    std::uint32_t stream = 0;
    std::uint32_t tid = 0;
  };

  struct Steps {
    std::uint64_t link = 0;
    std::vector<TimedItem> events;
  };

  std::shared_ptr<Sent> send(const Mark& mark, std::vector<TimedItem> events) {
    return in_flight_[mark.link] = std::make_shared<Sent>(Sent{mark.kind, std::move(events)});
  }

  void begin_slice(const Mark& mark, std::shared_ptr<Sent> call = nullptr) {
    open_[mark.key].push_back({{mark.time, mark.item}, std::move(call), mark.stream, mark.tid});
  }

  void enter_window();
  void take_overflow(const Mark& mark);
  std::optional<TimedItem> end_slice(std::uint64_t key, TimedItem end);
  void take_step(const Mark& mark);
  void take_switch(std::uint64_t key, TimedItem event);
  void take_delivery(const Mark& mark);

  TimeSpan window_;
  bool has_entered_ = false;
  std::unordered_map<std::uint64_t, std::vector<OpenSlice>> open_;
  std::unordered_map<std::uint64_t, TimedItem> values_;
  std::unordered_map<std::uint64_t, Steps> steps_;
  std::unordered_map<std::uint64_t, std::vector<TimedItem>> last_switches_;
  std::unordered_map<std::uint64_t, std::shared_ptr<Sent>> in_flight_;
};

void Sweep::take(const Mark& mark) {
  if (mark.time >= window_.first) {
    enter_window();
  }
  const TimedItem event{mark.time, mark.item};
  switch (mark.kind) {
    case Mark::Kind::call: begin_slice(mark, send(mark, {event})); break;
    case Mark::Kind::begin: begin_slice(mark); break;
    case Mark::Kind::end: end_slice(mark.key, event); break;
    case Mark::Kind::whole_slice:
      if (mark.time < window_.first && static_cast<Time>(mark.link) >= window_.first) {
        before.insert(event);
      }
      break;
    case Mark::Kind::value:
      if (!has_entered_) {
        values_[mark.key] = event;
      }
      break;
    case Mark::Kind::forget: values_.erase(mark.key); break;
    case Mark::Kind::step: take_step(mark); break;
    case Mark::Kind::task_switch: take_switch(mark.key, event); break;
    case Mark::Kind::overflow: take_overflow(mark); break;
    case Mark::Kind::one_way_call: send(mark, {event}); break;
    case Mark::Kind::reply: send(mark, {event, end_slice(mark.key, event).value_or(event)}); break;
    case Mark::Kind::delivery: take_delivery(mark); break;
  }
}

void Sweep::enter_window() {
  if (std::exchange(has_entered_, true)) {
    return;
  }
  for (const auto& entry : open_) {
    for (const OpenSlice& slice : entry.second) {
      before.insert(slice.begin);
      if (slice.call) {
        before.insert(slice.call->events.begin(), slice.call->events.end());
      }
    }
  }
  for (const auto& entry : last_switches_) {
    before.insert(entry.second.begin(), entry.second.end());
  }
  for (const auto& entry : in_flight_) {
    before.insert(entry.second->events.begin(), entry.second->events.end());
  }
  for (const auto& entry : values_) {
    before.insert(entry.second);
  }
  for (const auto& entry : steps_) {
    before.insert(entry.second.events.begin(), entry.second.events.end());
  }
}

/// An end does not say whose it is, so a thread that may have lost one loses all its open slices.
void Sweep::take_overflow(const Mark& mark) {
  std::vector<LostEnd> ends;
  std::erase_if(open_, [&](const auto& entry) {
    const std::vector<OpenSlice>& stack = entry.second;
    const bool is_unsure =
        stack[0].tid != 0 && std::ranges::count(stack, mark.stream, &OpenSlice::stream) != 0;
    ends.insert(ends.end(), is_unsure ? stack.size() : 0, {mark.time, stack[0].tid});
    return is_unsure;
  });
  if (window_.contains(mark.time) && !ends.empty()) {
    std::ranges::sort(ends, {}, &LostEnd::tid);
    lost_ends[mark.item.position] = std::move(ends);
  }
}

void Sweep::take_step(const Mark& mark) {
  if (has_entered_) {
    return;
  }
  Steps& steps = steps_[mark.key];
  if (std::exchange(steps.link, mark.link) != mark.link) {
    steps.events.clear();
  }
  steps.events.emplace_back(mark.time, mark.item);
}

/// Returns the slice's begin.
std::optional<TimedItem> Sweep::end_slice(std::uint64_t key, TimedItem end) {
  const auto stack = open_.find(key);
  if (stack == open_.end()) {
    return std::nullopt;
  }
  const TimedItem begin = stack->second.back().begin;
  // A server that is still at work needs the call, which must then end as it did.
  if (const auto& call = stack->second.back().call; call && call->events.front() == begin) {
    call->events.push_back(end);
  }
  stack->second.pop_back();
  if (stack->second.empty()) {
    open_.erase(stack);
  }
  if (begin.first <= window_.last && end.first > window_.last) {
    after.insert(end);
  }
  return begin;
}

/// Two switches are kept, because the trace processor uses up a CPU's first compact one.
void Sweep::take_switch(std::uint64_t key, TimedItem event) {
  std::vector<TimedItem>& last = last_switches_[key];
  if (event.first > window_.last && !last.empty() && last.back().first <= window_.last) {
    after.insert(event);
  }
  if (last.size() == 2) {
    last.erase(last.begin());
  }
  last.push_back(event);
}

/// A call's delivery begins the server's slice, and a reply's ends the client's.
void Sweep::take_delivery(const Mark& mark) {
  const auto transaction = in_flight_.extract(mark.link);
  const TimedItem event{mark.time, mark.item};
  if (transaction.empty()) {
    return;
  }
  const Sent& sent = *transaction.mapped();
  if (sent.kind == Mark::Kind::call) {
    begin_slice(mark, transaction.mapped());
  } else if (sent.kind == Mark::Kind::reply && end_slice(mark.key, event) &&
             after.contains(event)) {
    std::ranges::copy_if(sent.events, std::inserter(after, after.end()),
                         [&](const TimedItem& part) { return part.first > window_.last; });
  }
}

}  // namespace

Cut::Cut(const Relay& relay)
    : selection_(relay.braid().selection()), has_window_(selection_.window != TimeSpan{}) {
  if (has_window_ || relay.index().overflows_midway) {
    carry(relay);
  }
  if (has_window_) {
    find_needs(relay);
  }
}

/// Opens chunks in the order of their first times, so only the marks of those that overlap wait.
void Cut::carry(const Relay& relay) {
  std::vector<std::pair<Time, const ChunkIndex*>> chunks;
  for (const ChunkIndex& chunk : relay.index().chunks) {
    chunks.emplace_back(relay.span_of(chunk).first, &chunk);
  }
  std::ranges::stable_sort(chunks, {}, [](const auto& chunk) { return chunk.first; });

  const TimeSpan window = selection_.window;
  Sweep sweep(window);
  Retimer retime(relay);
  std::vector<Mark> waiting;
  const auto order = [](const Mark& mark) { return TimedItem(mark.time, mark.item); };
  std::map<std::pair<std::uint32_t, std::size_t>, std::uint64_t> descriptors;  // By their content.
  for (std::size_t next = 0; next < chunks.size(); ++next) {
    const auto sorted = static_cast<std::ptrdiff_t>(waiting.size());
    for (ChunkWalker walker(relay.index(), *chunks[next].second); walker.next();) {
      add_marks(walker, retime, waiting);
      if (const Packet& packet = walker.packet();
          packet.envelope->kind == payload::track_descriptor && !packet.lacks_state) {
        const std::size_t content = std::hash<std::string_view>()(packet.envelope->payload);
        std::uint64_t& first =
            descriptors.try_emplace({packet.sequence->recording, content}, no_position)
                .first->second;
        first = std::min(first, packet.position);
      }
    }
    std::ranges::sort(waiting.begin() + sorted, waiting.end(), {}, order);
    std::ranges::inplace_merge(waiting, waiting.begin() + sorted, {}, order);
    auto mark = waiting.begin();
    for (; mark != waiting.end() &&
           (next + 1 == chunks.size() || mark->time < chunks[next + 1].first);
         ++mark) {
      sweep.take(*mark);
    }
    waiting.erase(waiting.begin(), mark);
  }
  sweep.finish();
  lost_ends_ = std::move(sweep.lost_ends);

  Time edge = window.first;
  for (auto event = sweep.before.rbegin(); event != sweep.before.rend(); ++event) {
    edge = std::max(event->first + 1, edge) - 1;
    carried_.emplace(event->second, edge);
  }
  earliest_ = std::min(edge, window.last);
  edge = window.last;
  for (const TimedItem& event : sweep.after) {
    edge = std::min(event.first - 1, edge) + 1;
    carried_.emplace(event.second, edge);
  }
  for (const auto& descriptor : descriptors) {
    new_descriptors_.insert(descriptor.second);
  }
}

/// Rewrites the chunks in which events stay, only to see what those refer to.
void Cut::find_needs(const Relay& relay) {
  Needs needs;
  TextBuffer unused;
  for (const ChunkIndex& chunk : relay.index().chunks) {
    const auto carried = carried_.lower_bound({chunk.first_packet});
    if (selection_.window.overlaps(relay.span_of(chunk)) || chunk.spans.empty() ||
        (carried != carried_.end() &&
         carried->first.position < chunk.first_packet + chunk.packets)) {
      unused.clear();
      Rewriter(relay, *this, chunk, unused, &needs).run();
    }
  }
  for (TrackKey key : std::set(needs.tracks)) {
    const Recording& recording = relay.index().recordings[key.first];
    for (const Track* track = recording.track(key.second);
         track != nullptr && needs.tracks.emplace(key.first, track->parent).second;) {
      track = recording.track(track->parent);
    }
  }
  needs_ = std::move(needs);
}

bool Cut::needs_state(const Packet& packet) const {
  if (!needs_) {
    return true;
  }
  const auto last = needs_->states.find({packet.sequence->index, packet.state->cleared_at});
  return last != needs_->states.end() && packet.position <= last->second;
}

bool Cut::needs_track(const Packet& packet) const {
  if (!needs_) {
    return true;
  }
  const std::string_view descriptor = packet.envelope->payload;
  const bool is_thread = !bytes_in(descriptor, tag::track::thread).empty();
  if (is_thread && needs_state(packet)) {
    return true;  // It also tells whose sequence this is.
  }
  return new_descriptors_.contains(packet.position) &&
         (is_thread || !bytes_in(descriptor, tag::track::process).empty() ||
          needs_->tracks.contains(
              {packet.sequence->recording, value_in(descriptor, tag::track::uuid)}));
}

}  // namespace tracebraid::perfetto::relay
