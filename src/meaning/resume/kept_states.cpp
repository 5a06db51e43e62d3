#include "meaning/resume/kept_states.hpp"

#include <algorithm>

#include "base/cache/packing.hpp"

namespace tracebraid::meaning {

KeptStates::KeptStates(cache::Index index) : index_(std::move(index)), section_(index_.read()) {
  const std::optional<std::string> times = section_ ? section_->last_block() : std::nullopt;
  if (!times || !cache::unpack(*times, cache::NoLinks(), times_)) {
    times_.clear();
  }
}

std::optional<KeptStates::State> KeptStates::last_by(Time time) {
  const auto count =
      static_cast<std::size_t>(std::ranges::upper_bound(times_, time) - times_.begin());
  if (count == 0 || !section_) {
    return std::nullopt;
  }
  std::optional<std::string> bytes = section_->block(count - 1);
  if (!bytes) {
    times_.clear();  // This run reads from the start, and replaces them.
    return std::nullopt;
  }
  return State{times_[count - 1], std::move(*bytes)};
}

void KeptStates::add(Time time, std::string_view bytes) {
  if (!writer_) {
    writer_.emplace(index_);
    const std::vector<Time> earlier = std::exchange(times_, {});
    for (std::size_t number = 0; number < earlier.size() && section_; ++number) {
      if (const std::optional<std::string> kept = section_->block(number)) {
        add(earlier[number], *kept);
      }
    }
  }
  times_.push_back(time);
  writer_->add_block(bytes);
}

void KeptStates::commit() {
  if (writer_) {
    writer_->add_block(cache::packed(times_));
    writer_->commit();
  }
}

}  // namespace tracebraid::meaning
