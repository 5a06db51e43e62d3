#include "meaning/resume/kept_states.hpp"

#include <algorithm>

namespace tracebraid::meaning {
namespace {

// So states cost little beside the events between them, and one lies close before any window.
constexpr std::uint64_t events_for_a_byte = 4;
constexpr std::uint64_t events_before_for_one_between = 256;

}  // namespace

KeptStates::KeptStates(cache::Index index, Output& output, std::function<void(Keeper&)> keep)
    : index_(std::move(index)), output_(output), keep_(std::move(keep)), section_(index_.read()) {
  const std::optional<std::string> times = section_ ? section_->last_block() : std::nullopt;
  if (!times || !cache::unpack(*times, cache::NoLinks(), times_)) {
    times_.clear();
  }
}

std::optional<Time> KeptStates::restore_by(Time time) {
  const auto count =
      static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin());
  if (count == 0 || !section_) {
    return std::nullopt;
  }
  const std::optional<std::string> bytes = section_->block(count - 1);
  if (!bytes) {
    times_.clear();  // This run reads from the start, and replaces them.
    return std::nullopt;
  }
  Keeper keeper(output_.names, *bytes, restored_);
  keep_(keeper);
  keeper(events_);
  next_due_ = events_;
  return times_[count - 1];
}

void KeptStates::finish(Time time) {
  save(time);
  if (writer_) {
    writer_->add_block(cache::packed(times_));
    writer_->commit();
  }
}

void KeptStates::save(Time time) {
  std::size_t size = 0;
  if (index_.is_on() && (times_.empty() || time > times_.back()) && !output_.rests_on_programs) {
    Keeper keeper(output_.names);
    keep_(keeper);
    keeper(events_);
    add(time, keeper.bytes());
    size = keeper.bytes().size();
  }
  next_due_ = events_ + std::max(size * events_for_a_byte, events_ / events_before_for_one_between);
}

/// A section is written whole, so the first new state comes after copies of the old ones.
void KeptStates::add(Time time, std::string_view bytes) {
  if (!writer_) {
    writer_.emplace(index_);
    const std::vector<Time> earlier = std::exchange(times_, {});
    for (std::size_t number = 0; number < earlier.size() && section_; ++number) {
      if (const std::optional<std::string> kept = section_->block(number)) {
        times_.push_back(earlier[number]);
        writer_->add_block(*kept);
      }
    }
  }
  times_.push_back(time);
  writer_->add_block(bytes);
}

}  // namespace tracebraid::meaning
