#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "model/source.hpp"

namespace tracebraid {

/// Gathers the lowest and highest reading of each clock.
class Spans {
public:
  [[gnu::always_inline]] void add(ClockIndex clock, Reading reading) {
    if (last_ >= spans_.size() || spans_[last_].clock != clock) [[unlikely]] {
      turn_to(clock, reading);
    }
    ReadingSpan& span = spans_[last_];
    span.first = std::min(span.first, reading);
    span.last = std::max(span.last, reading);
  }

  [[nodiscard]] bool empty() const { return spans_.empty(); }

  /// Leaves it empty.
  [[nodiscard]] std::vector<ReadingSpan> take() {
    places_.clear();
    return std::exchange(spans_, {});
  }

private:
  void turn_to(ClockIndex clock, Reading reading) {
    last_ = places_.try_emplace(clock, spans_.size()).first->second;
    if (last_ == spans_.size()) {
      spans_.push_back({clock, reading, reading});
    }
  }

  std::vector<ReadingSpan> spans_;
  std::unordered_map<ClockIndex, std::size_t> places_;
  std::size_t last_ = 0;
};

}  // namespace tracebraid
