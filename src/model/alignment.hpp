#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "model/clock.hpp"
#include "tracebraid/clocks.hpp"

namespace tracebraid {

/// One of the two events of a Message.
struct MessageEnd {
  const EventClass* type;  ///< It may be a stand-in, with only the names of class and fields.
  Reading reading;
  ClockIndex clock;
  std::uint32_t source;
  std::uint32_t stream;
  Serial serial;
  std::uint32_t doubt = 0;  ///< `Row::error`, as the decoder gave it.
};

/// A matched pair of events that was kept as evidence.
struct Message {
  MessageEnd from;
  MessageEnd to;
  std::uint32_t rule;  ///< Its place in `Alignment::rules`.
};

/// All messages, in order of the time of `from`. Millions of them lie in a scratch file, so go
/// through them in order, and keep only those in flight. Safe to use from many threads.
class Messages {
public:
  class Store {
  public:
    Store() = default;
    Store(const Store&) = delete;
    Store& operator=(const Store&) = delete;
    virtual ~Store() = default;

    [[nodiscard]] virtual std::size_t size() const = 0;
    virtual void read(std::size_t first, std::span<Message> into) const = 0;
  };

  /// Reads a block at a time. What it refers to lasts until it moves on.
  class Iterator {
  public:
    Iterator(const Messages& all, std::size_t index);

    [[nodiscard]] const Message& operator*() const { return block_[index_ - block_start_]; }
    [[nodiscard]] const Message* operator->() const { return &**this; }
    Iterator& operator++();
    bool operator==(std::default_sentinel_t /*end*/) const { return index_ >= all_->size(); }
    /// The place of this message among all.
    [[nodiscard]] std::size_t index() const { return index_; }

  private:
    void load();

    const Messages* all_;
    std::size_t index_;
    std::size_t block_start_ = 0;
    std::vector<Message> block_;
  };

  Messages() = default;
  explicit Messages(std::shared_ptr<const Store> store)
      : store_(std::move(store)), size_(store_->size()) {}
  explicit Messages(std::vector<Message> in_order);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] Message operator[](std::size_t index) const;
  [[nodiscard]] Iterator begin() const { return {*this, 0}; }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

private:
  std::shared_ptr<const Store> store_;
  std::size_t size_ = 0;
};

struct AppliedRule {
  std::string text;           ///< As `--match` takes it.
  bool simultaneous = false;  ///< Both ends are one instant, and neither causes the other.
};

/// An instant as it was placed, and the clock that stamped it.
struct Stamp {
  std::uint32_t source = 0;
  /// `no_clock` stands for the one clock that stamps all events of the source, if there is one.
  ClockIndex clock = no_clock;
  Placement at;
};

/// Knows what the errors of two clocks have in common.
class ClockTree {
public:
  ClockTree() = default;
  ClockTree(const ClockTree&) = delete;
  ClockTree& operator=(const ClockTree&) = delete;
  virtual ~ClockTree() = default;

  /// A bound on the time from `a` to `b` that leaves their common error out, or `no_bound`.
  [[nodiscard]] virtual std::int64_t error_between(const Stamp& a, const Stamp& b) const = 0;
};

/// A stop, a change of rate or the like of one clock.
struct ClockChange {
  std::uint32_t source = 0;
  ClockIndex clock = no_clock;
  ClockReport::Change change;
};

/// Where every clock lies on the timeline.
struct Alignment {
  std::vector<std::vector<std::shared_ptr<const ClockMap>>> maps;  ///< By source, then ClockIndex.
  bool absolute = false;  ///< The timeline's zero is the Unix epoch.
  std::uint32_t reference_source = 0;
  std::vector<AppliedRule> rules;
  Messages messages;
  /// The most by which the `to` of a message is earlier than its `from`. Only `=` and a negative
  /// `min` give any.
  Time longest_lead = 0;
  /// In order of time. The changes of one clock may overlap: a stop while it ran at another rate.
  std::vector<ClockChange> story;
  std::shared_ptr<const ClockTree> tree;  ///< May be null.

  [[nodiscard]] Placement place(const MessageEnd& end) const;

  /// How far `b.at.time - a.at.time` may be from the true time between the two, or `no_bound`: the
  /// bound of a latency or a duration. It is never wider than the sum of their errors.
  [[nodiscard]] std::int64_t error_between(const Stamp& a, const Stamp& b) const;
};

}  // namespace tracebraid
