#include "model/alignment.hpp"

#include <algorithm>
#include <cassert>

namespace tracebraid {
namespace {

constexpr std::size_t messages_in_a_block = 1024;

class MessagesInMemory final : public Messages::Store {
public:
  explicit MessagesInMemory(std::vector<Message> messages) : messages_(std::move(messages)) {}

  [[nodiscard]] std::size_t size() const override { return messages_.size(); }
  void read(std::size_t first, std::span<Message> into) const override {
    std::ranges::copy(std::span(messages_).subspan(first, into.size()), into.begin());
  }

private:
  std::vector<Message> messages_;
};

}  // namespace

Messages::Messages(std::vector<Message> in_order)
    : Messages(std::make_shared<MessagesInMemory>(std::move(in_order))) {}

Message Messages::operator[](std::size_t index) const {
  assert(index < size_);
  Message message{};
  store_->read(index, {&message, 1});
  return message;
}

Messages::Iterator::Iterator(const Messages& all, std::size_t index) : all_(&all), index_(index) {
  load();
}

Messages::Iterator& Messages::Iterator::operator++() {
  if (++index_ == block_start_ + block_.size()) {
    load();
  }
  return *this;
}

void Messages::Iterator::load() {
  if (index_ < all_->size()) {
    block_start_ = index_;
    block_.resize(std::min(messages_in_a_block, all_->size() - index_));
    all_->store_->read(index_, block_);
  }
}

Placement Alignment::place(const MessageEnd& end) const {
  Row row{.type = end.type,
          .reading = end.reading,
          .error = end.doubt,
          .clock = end.clock,
          .stream = end.stream};
  Serial serial = end.serial;
  maps[end.source][end.clock]->place_events({&row, 1}, serial);
  return {row.time, row.error};
}

std::int64_t Alignment::error_between(const Stamp& a, const Stamp& b) const {
  std::int64_t sum = 0;
  if (a.at.error == no_bound || b.at.error == no_bound ||
      __builtin_add_overflow(a.at.error, b.at.error, &sum)) {
    return no_bound;
  }
  const std::int64_t own = tree && sum != 0 ? tree->error_between(a, b) : no_bound;
  return own == no_bound ? sum : std::min(own, sum);
}

}  // namespace tracebraid
