#pragma once

#include <vector>

#include "analysis/explain/walk/history.hpp"

namespace tracebraid::analysis {

/// Tells which lanes an episode can have set going: those that a chain of wake-ups and messages
/// leads to from its beginning. It reads no more of the links than the questions need.
class Reach {
public:
  explicit Reach(const History& history) : links_(history.links) {}

  void restart(LaneId origin, Time begin) {
    for (const LaneId lane : reached_) {
      since_[lane] = end_of_time;
    }
    reached_.clear();
    next_ = up_to(links_, begin - 1).size();
    add(origin, begin);
  }

  [[nodiscard]] bool has(LaneId lane, Time time) {
    for (; !is_known(lane, time) && next_ < links_.size() && links_[next_].time <= time; ++next_) {
      const Link& link = links_[next_];
      if (is_known(link.from, link.sent) && !is_known(link.to, link.time)) {
        add(link.to, link.time);
      }
    }
    return is_known(lane, time);
  }

private:
  [[nodiscard]] bool is_known(LaneId lane, Time time) const {
    return lane < since_.size() && since_[lane] <= time;
  }
  void add(LaneId lane, Time time) {
    since_.resize(std::max<std::size_t>(since_.size(), lane + 1), end_of_time);
    since_[lane] = time;
    reached_.push_back(lane);
  }

  const std::vector<Link>& links_;
  std::size_t next_ = 0;
  std::vector<Time> since_;  // By lane.
  std::vector<LaneId> reached_;
};

}  // namespace tracebraid::analysis
