#include "formats/log/timekeeper.hpp"

#include <algorithm>
#include <utility>

namespace tracebraid::log {

void Timekeeper::add(std::span<const Moment> moments) {
  waiting_.insert(waiting_.end(), moments.begin(), moments.end());
  std::span<const Moment> rest = waiting_;
  for (; rest.size() > witnesses; rest = rest.subspan(1)) {
    take(rest);
  }
  waiting_.erase(waiting_.begin(), waiting_.end() - std::ssize(rest));
}

void Timekeeper::finish() {
  for (std::span<const Moment> rest = waiting_; !rest.empty(); rest = rest.subspan(1)) {
    take(rest);
  }
  waiting_ = {};
}

bool Timekeeper::is_reboot(std::int64_t time, std::span<const Moment> from_here) const {
  const bool is_uptime =
      rules_.form == TextTime::Form::elapsed || rules_.form == TextTime::Form::counter;
  const auto is_far_below = [&](std::int64_t level) {
    return Int128{level} - time > rules_.second;
  };
  if (from_here[0].follows_banner) {
    // Drivers may log before the banner of their own boot, but not for long.
    return is_uptime ? time < latest_ || (latest_ > rules_.second && time > latest_)
                     : is_far_below(latest_);
  }
  const std::int64_t level = std::min(latest_, before_latest_);
  return is_uptime && rules_.is_in_order && is_far_below(level) &&
         std::ranges::all_of(from_here.first(std::min(from_here.size(), witnesses + 1)),
                             [&](const Moment& moment) { return moment.stamp < level; });
}

void Timekeeper::take(std::span<const Moment> from_here) {
  const Moment& moment = from_here[0];
  const std::int64_t shift = calendar_.shift(moment.stamp);
  const std::int64_t time = moment.stamp + shift;
  if (count_++ == 0) {
    latest_ = before_latest_ = time;
  } else if (time < latest_ || moment.follows_banner) [[unlikely]] {
    if (is_reboot(time, from_here)) {
      ++epoch_;
      latest_ = time;
    } else if (!first_fall && Int128{latest_} - time > rules_.second) {
      first_fall = moment.position;
    }
  } else if (rules_.hidden_tick != 0 && time != latest_) {
    ++steps_;
    steps_on_tick_ += (time - latest_) % rules_.hidden_tick == 0 ? 1 : 0;
  }
  before_latest_ = std::exchange(latest_, time);

  if (turns.empty() || turns.back().epoch != epoch_ || turns.back().shift != shift) {
    turns.push_back({moment.position, epoch_, shift});
  }
  if (stays.empty() || stays.back().epoch != epoch_ || stays.back().range != moment.range) {
    stays.push_back({moment.range, epoch_, {time, time}});
  }
  TimeSpan& span = stays.back().span;
  span = {std::min(span.first, time), std::max(span.last, time)};
}

}  // namespace tracebraid::log
