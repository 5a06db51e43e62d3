#pragma once

#include <algorithm>
#include <cassert>
#include <iterator>
#include <memory>
#include <span>
#include <vector>

#include "clock/store/spool.hpp"

namespace tracebraid::clock {

/// A list that grows at its end and is read in order. Its full blocks are in a Spool, and so on
/// disk if there are many. Copies share their blocks.
template <typename T>
class Tape {
  static_assert(std::is_trivially_copyable_v<T>);

public:
  /// Holds one block at a time. The tape must outlive it, and not change.
  class Cursor {
  public:
    explicit Cursor(const Tape& tape) : tape_(&tape) { load(0); }

    [[nodiscard]] bool done() const { return at_ == items_.size(); }
    bool operator==(std::default_sentinel_t /*end*/) const { return done(); }
    [[nodiscard]] const T& operator*() const { return items_[at_]; }
    [[nodiscard]] const T* operator->() const { return &items_[at_]; }
    /// The place of the present item on the tape.
    [[nodiscard]] std::size_t index() const { return first_index_ + at_; }

    Cursor& operator++() {
      if (++at_ == items_.size()) {
        load(block_ + 1);
      }
      return *this;
    }

    /// Moves past the items that are `is_before`, which all come first, without reading them.
    template <typename Predicate>
    void skip_while(Predicate is_before) {
      if (done() || !is_before(**this)) {
        return;
      }
      const std::vector<Block>& blocks = tape_->blocks_;
      if (block_ < blocks.size() && is_before(items_.back())) {
        load(std::partition_point(blocks.begin() + block_, blocks.end(),
                                  [&](const Block& block) { return is_before(block.last); }) -
             blocks.begin());
      }
      at_ = std::partition_point(items_.begin() + at_, items_.end(), is_before) - items_.begin();
    }

  private:
    void load(std::size_t block) {
      const std::vector<Block>& blocks = tape_->blocks_;
      block_ = block;
      at_ = 0;
      first_index_ = tape_->start_of(block);
      if (block < blocks.size()) {
        items_.resize(blocks[block].end - first_index_);
        blocks[block].bytes->read(0, std::as_writable_bytes(std::span(items_)));
      } else {
        items_ = block == blocks.size() ? tape_->tail_ : std::vector<T>();
      }
    }

    const Tape* tape_;
    std::size_t block_ = 0;
    std::size_t at_ = 0;
    std::size_t first_index_ = 0;
    std::vector<T> items_;
  };

  explicit Tape(std::shared_ptr<Spool> spool) : spool_(std::move(spool)) {}

  [[nodiscard]] std::size_t size() const { return start_of(blocks_.size()) + tail_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] Cursor begin() const { return Cursor(*this); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  void push_back(const T& item) {
    tail_.push_back(item);
    if (tail_.size() == Spool::block_bytes / sizeof(T)) {
      store_tail();
    }
  }

  /// Hands the last items to the spool too. Call it where many tapes wait to be read.
  void seal() {
    store_tail();
    tail_ = std::vector<T>();
  }

  void read(std::size_t first, std::span<T> into) const {
    assert(tail_.empty() && first + into.size() <= size());
    auto block = std::ranges::upper_bound(blocks_, first, {}, &Block::end);
    for (; !into.empty(); ++block) {
      const std::size_t count = std::min(into.size(), block->end - first);
      block->bytes->read((first - start_of(block - blocks_.begin())) * sizeof(T),
                         std::as_writable_bytes(into.first(count)));
      into = into.subspan(count);
      first += count;
    }
  }

  /// Sorts `items` into a sealed tape.
  template <typename Less>
  [[nodiscard]] static Tape sorted(std::shared_ptr<Spool> spool, std::span<T> items, Less less) {
    if (!std::ranges::is_sorted(items, less)) {
      std::ranges::stable_sort(items, less);
    }
    Tape tape(std::move(spool));
    for (const T& item : items) {
      tape.push_back(item);
    }
    tape.seal();
    return tape;
  }

  /// Merges one or more sorted tapes.
  template <typename Less>
  [[nodiscard]] static Tape merged(std::vector<Tape> runs, Less less) {
    assert(!runs.empty());
    if (runs.size() == 1) {
      return std::move(runs[0]);
    }
    std::vector<Cursor> cursors(runs.begin(), runs.end());
    std::vector<Cursor*> heap;
    for (Cursor& cursor : cursors) {
      if (!cursor.done()) {
        heap.push_back(&cursor);
      }
    }
    const auto is_later = [&](const Cursor* a, const Cursor* b) { return less(**b, **a); };
    std::ranges::make_heap(heap, is_later);
    Tape whole(runs[0].spool_);
    while (!heap.empty()) {
      std::ranges::pop_heap(heap, is_later);
      Cursor& first = *heap.back();
      do {
        whole.push_back(*first);
      } while (!(++first).done() && (heap.size() == 1 || less(*first, **heap[0])));
      if (first.done()) {
        heap.pop_back();
      } else {
        std::ranges::push_heap(heap, is_later);
      }
    }
    whole.seal();
    return whole;
  }

private:
  struct Block {
    std::shared_ptr<const Spool::Block> bytes;
    std::size_t end;  ///< The number of items up to its end.
    T last;
  };

  [[nodiscard]] std::size_t start_of(std::size_t block) const {
    block = std::min(block, blocks_.size());
    return block == 0 ? 0 : blocks_[block - 1].end;
  }

  void store_tail() {
    if (!tail_.empty()) {
      blocks_.push_back({spool_->store(std::as_bytes(std::span(tail_))), size(), tail_.back()});
      tail_.clear();
    }
  }

  std::shared_ptr<Spool> spool_;
  std::vector<Block> blocks_;
  std::vector<T> tail_;
};

}  // namespace tracebraid::clock
