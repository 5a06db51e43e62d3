#include "hardware/rows/checkpoints.hpp"

#include <algorithm>
#include <new>

#include "base/cache/packing.hpp"

namespace tracebraid::coresight {
namespace {

constexpr std::uint64_t most_checkpoints = 1024;
/// Deep stacks make large states, and then fewer.
constexpr std::uint64_t most_state_bytes = std::uint64_t{4} << 20U;

}  // namespace

Checkpoints::Checkpoints(cache::Index index, std::uint64_t unit_bytes)
    : index_(std::move(index)), unit_bytes_(unit_bytes) {
  if (const auto bytes = index_.load(); bytes && !cache::unpack(*bytes, cache::NoLinks(), all_)) {
    all_.clear();
  }
  recalled_ = all_.size();
  for (const Checkpoint& checkpoint : all_) {
    state_bytes_ += checkpoint.state.size();
  }
}

Checkpoints::~Checkpoints() {
  try {
    if (all_.size() > recalled_) {
      index_.store(cache::packed(all_));
    }
  } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): they are never needed.
  }
}

const Checkpoint* Checkpoints::last_before(
    std::span<const ReadingSpan> spans,
    const std::function<bool(const ReadingSpan&)>& is_needed) const {
  const auto needed = std::ranges::find_if(spans, is_needed);
  const auto after = std::ranges::find_if(all_, [&](const Checkpoint& checkpoint) {
    if (needed == spans.end() || checkpoint.epoch < needed - spans.begin()) {
      return false;
    }
    return checkpoint.epoch > needed - spans.begin() ||
           is_needed({needed->clock, needed->first, std::max(needed->first, checkpoint.latest)});
  });
  return after == all_.begin() ? nullptr : &*std::prev(after);
}

std::uint64_t Checkpoints::spacing() const { return unit_bytes_ / most_checkpoints; }

std::uint64_t Checkpoints::first_wanted() const {
  return all_.empty() ? 0 : all_.back().entry.position + spacing();
}

bool Checkpoints::wants(const PieceStart& entry) const {
  return all_.empty() || (entry.position > all_.back().entry.position &&
                          Uint128{state_bytes_ + all_.back().state.size()} * unit_bytes_ <=
                              Uint128{most_state_bytes} * entry.position);
}

void Checkpoints::add(Checkpoint checkpoint) {
  state_bytes_ += checkpoint.state.size();
  all_.push_back(std::move(checkpoint));
}

}  // namespace tracebraid::coresight
