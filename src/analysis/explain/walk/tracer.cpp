#include "analysis/explain/walk/tracer.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace tracebraid::analysis {

std::size_t Tracer::WaitHash::operator()(const Wait& wait) const {
  return hash_with(
      pack(wait.lane, wait.by) + static_cast<std::uint64_t>(wait.state) * hash_multiplier,
      pack(wait.slice, wait.waiter));
}

void Tracer::take(const meaning::Occurrence& event, bool is_loss) {
  recorder_.take(event, is_loss);
  if (history_.is_due_for_trimming()) [[unlikely]] {
    const Time oldest = open_.empty() ? event.time() : open_.front().begin.stamp.at.time;
    history_.trim(std::min(std::max(oldest, window_.first), event.time()), event.time());
  }
}

void Tracer::begin(std::uint64_t key, meaning::Occurrence& event) {
  const auto [entry, is_new] = open_by_key_.try_emplace(key);
  if (!is_new) {
    paths_.unfinished += window_.contains(entry->second->begin.stamp.at.time) ? 1 : 0;
    open_.erase(entry->second);
  }
  entry->second = open_.insert(open_.end(), {key, {event.stamp(), recorder_.lane_of(event)}});
  if (open_.size() > most_open) {
    crowded_out_ += window_.contains(open_.front().begin.stamp.at.time) ? 1 : 0;
    open_by_key_.erase(open_.front().key);
    open_.pop_front();
  }
}

void Tracer::end(std::uint64_t key, meaning::Occurrence& event, const KeyWriter& write_key) {
  const auto entry = open_by_key_.extract(key);
  if (!entry) {
    return;
  }
  const Point begin = entry.mapped()->begin;
  open_.erase(entry.mapped());
  has_ended_any_ = true;
  if (window_.contains(begin.stamp.at.time)) {
    add_path(begin, {event.stamp(), recorder_.lane_of(event)}, write_key);
  }
}

void Tracer::add_path(const Point& begin, const Point& end, const KeyWriter& write_key) {
  path_.time = begin.stamp.at.time;
  if (end.stamp.at.time == end_of_time ||
      __builtin_sub_overflow(end.stamp.at.time, path_.time, &path_.duration)) {
    ++paths_.unfinished;  // Its end has no time that can be true.
    return;
  }
  too_long_ += path_.time < history_.horizon() ? 1 : 0;
  path_.duration_error = model_.braid.alignment().error_between(begin.stamp, end.stamp);
  path_.key.resize(paths_.key_names.size());
  for (std::size_t index = 0; index < path_.key.size(); ++index) {
    key_text_.clear();
    write_key(index, key_text_);
    path_.key[index] = view(key_text_);
  }
  path_.steps.clear();
  for (const WalkedStep& step : walk_.between(begin, end)) {
    const auto next_number = static_cast<std::uint32_t>(circumstances_.size());
    path_.steps.push_back({circumstances_.try_emplace(step.wait, next_number).first->second,
                           no_time, step.duration, step.error, step.latency_error});
  }
  paths_.add(path_);
}

bool Tracer::is_done() const {
  return has_ended_any_ && model_.output.now.time > window_.last &&
         (open_.empty() || open_.front().begin.stamp.at.time > window_.last);
}

void Tracer::finish() {
  paths_.unfinished += crowded_out_ + std::ranges::count_if(open_, [&](const Open& open) {
                         return window_.contains(open.begin.stamp.at.time);
                       });
  paths_.circumstances.resize(circumstances_.size());
  for (const auto& [wait, number] : circumstances_) {
    paths_.circumstances[number] = in_words(wait);
  }
  paths_.has_several_sources = model_.braid.sources().size() > 1;
  paths_.close();
  report_limits();
}

Circumstance Tracer::in_words(const Wait& wait) const {
  const auto sources = model_.braid.sources();
  const meaning::Names& names = model_.output.names;
  Circumstance words{{wait.state, sources[wait.source]->description.name},
                     std::string(names[wait.slice]),
                     wait.waiter != no_lane ? name_of(wait.waiter) : ""};
  if (wait.state == StepState::message) {
    words.by = sources[wait.by]->description.name;
    if (wait.by != wait.source) {
      return words;  // Between two sources it is no thread's.
    }
  } else if (wait.state == StepState::preempted) {
    words.by = wait.by != no_lane ? name_of(wait.by) : "";
  } else {
    words.by = names[wait.by];
  }
  words.thread = name_of(wait.lane);
  if (const meaning::ThreadId thread = history_.lanes[wait.lane].thread;
      thread != meaning::no_thread) {
    words.tid = model_.output.threads[thread].tid;
    words.thread_id = thread;
  }
  return words;
}

std::string Tracer::name_of(LaneId id) const {
  const Lane& lane = history_.lanes[id];
  if (lane.thread != meaning::no_thread) {
    const meaning::Thread& thread = model_.output.threads[lane.thread];
    return thread.name.empty() ? fmt::format("thread {}", thread.tid) : std::string(thread.name);
  }
  // A stream is no thread, but its slices may be those of one, such as a guest's on a core.
  return lane.is_cpu || lane.tops.empty()
             ? ""
             : std::string(model_.output.names[model_.output.tracks[lane.track].name]);
}

void Tracer::report_limits() const {
  Diagnostics& diagnostics = model_.braid.diagnostics();
  if (too_long_ != 0) {
    diagnostics.report(
        {.code = "explain.long_episode",
         .cause = fmt::format("{} spanned over {} changes of threads and slices, so the first part "
                              "of the path is shown as unknown",
                              counted(too_long_, "episode"), History::most_entries / 2),
         .advice = "Leave out sources or events that do not matter, with --source or --event"});
  }
  if (crowded_out_ != 0) {
    diagnostics.report(
        {.code = "explain.too_many_open",
         .cause = fmt::format("over {} episodes were open at once, so the oldest {} count as "
                              "unfinished",
                              most_open, crowded_out_),
         .advice = "Narrow --from to the events that have an end, with a condition such as "
                   "'request(id, kind=read)'"});
  }
}

}  // namespace tracebraid::analysis
