#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "hardware/code/block_cache.hpp"

namespace tracebraid::coresight {

/// A copy of a trace unit's return stack. When it is full, the oldest entry goes.
class ReturnAddresses {
public:
  void push(Block* block) {
    blocks_[++top_ % capacity] = block;
    count_ = std::min(count_ + 1, capacity);
  }
  /// Unless `empty()`.
  Block* pop() {
    --count_;
    return blocks_[top_-- % capacity];
  }
  [[nodiscard]] bool empty() const { return count_ == 0; }

  /// The trace unit has emptied its stack.
  void clear() {
    count_ = 0;
    is_whole_ = true;
  }
  /// The trace unit may have pushed and popped unseen.
  void forget() {
    count_ = 0;
    is_whole_ = false;
  }
  [[nodiscard]] bool is_whole() const { return is_whole_; }

  /// The oldest first.
  [[nodiscard]] std::vector<Place> places() const {
    std::vector<Place> all;
    for (unsigned age = count_; age-- != 0;) {
      all.push_back(blocks_[(top_ - age) % capacity]->start);
    }
    return all;
  }
  /// Finds `places()` anew, in other code.
  void relink(const std::vector<Place>& places, BlockCache& code) {
    count_ = 0;
    for (const Place place : places) {
      push(code.at(place));
    }
  }

private:
  static constexpr unsigned capacity = 16;

  std::array<Block*, capacity> blocks_{};
  unsigned top_ = 0;
  unsigned count_ = 0;
  bool is_whole_ = false;
};

}  // namespace tracebraid::coresight
