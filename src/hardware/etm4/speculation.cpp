#include "hardware/etm4/speculation.hpp"

#include <algorithm>

namespace tracebraid::coresight::etm4 {
namespace {

/// Whether it happened, whatever became of the instructions around it.
bool outlives_cancel(const Packet& element) {
  using enum Packet::Kind;
  return element.kind == timestamp || element.kind == timestamp_marker || element.kind == event ||
         element.kind == trace_info;
}

}  // namespace

bool Speculation::is_p0(const Packet& element) const {
  using enum Packet::Kind;
  switch (element.kind) {
    case atoms:
    case source_address:
    case q:
    case exception:
    case transaction_failure:
    case function_return:
    case unseen: return true;
    case exception_return: return config_.is_m_profile;
    case transaction_start: return config_.transaction_start_is_p0;
    default: return false;
  }
}

void Speculation::add(const Packet& element) {
  if (element.kind == Packet::Kind::atoms) {
    for (unsigned index = 0; index < element.atoms.count; ++index) {
      push({.kind = Packet::Kind::atoms, .atoms = {element.atoms.taken >> index & 1U, 1}});
    }
  } else if (element.kind == Packet::Kind::timestamp && has_marker_) {
    *std::ranges::find(held_, Packet::Kind::timestamp_marker, &Packet::kind) = element;
    has_marker_ = false;
  } else {
    if (element.kind == Packet::Kind::timestamp_marker) {
      drop_marker();
      has_marker_ = true;
    }
    push(element);
  }
  if (held_.size() > 2 * Config::deepest_speculation) {
    drop_marker();
  }
}

void Speculation::push(const Packet& element) {
  held_.push_back(element);
  if (is_p0(element)) {
    ++(uncommitted_ < config_.max_speculation ? uncommitted_ : committed_);
  }
}

bool Speculation::set_depth(std::uint32_t depth) {
  if (depth > config_.max_speculation) {
    return false;
  }
  while (uncommitted_ < depth) {
    push({Packet::Kind::unseen});
  }
  return true;
}

bool Speculation::commit(std::uint32_t count) {
  if (count > uncommitted_) {
    return false;
  }
  uncommitted_ -= count;
  committed_ += count;
  return true;
}

bool Speculation::cancel(std::uint32_t count) {
  if (count > uncommitted_) {
    return false;
  }
  uncommitted_ -= count;
  std::size_t index = held_.size();
  while (count != 0) {
    count -= is_p0(held_[--index]) ? 1 : 0;
  }
  drop_way_from(index);
  return true;
}

bool Speculation::mispredict() {
  std::size_t index = held_.size();
  for (std::uint32_t left = uncommitted_; left != 0;) {
    Packet& element = held_[--index];
    if (element.kind == Packet::Kind::address) {
      element.address.reset();
    } else if (element.kind == Packet::Kind::atoms || element.kind == Packet::Kind::unseen) {
      element.atoms.taken ^= 1U;
      return true;
    }
    left -= is_p0(element) ? 1 : 0;
  }
  return false;
}

void Speculation::abandon() {
  static_cast<void>(cancel(uncommitted_));
  drop_marker();
}

std::optional<Packet> Speculation::take(std::uint32_t lag) {
  if (held_.empty() || held_.front().kind == Packet::Kind::timestamp_marker) {
    return std::nullopt;
  }
  const Packet element = held_.front();
  if (is_p0(element)) {
    if (committed_ <= lag) {
      return std::nullopt;
    }
    --committed_;
  }
  held_.pop_front();
  return element;
}

void Speculation::drop_marker() {
  if (std::exchange(has_marker_, false)) {
    held_.erase(std::ranges::find(held_, Packet::Kind::timestamp_marker, &Packet::kind));
  }
}

void Speculation::drop_way_from(std::size_t index) {
  const auto is_way = [](const Packet& element) { return !outlives_cancel(element); };
  held_.erase(
      std::remove_if(held_.begin() + static_cast<std::ptrdiff_t>(index), held_.end(), is_way),
      held_.end());
}

}  // namespace tracebraid::coresight::etm4
