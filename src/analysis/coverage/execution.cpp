#include "analysis/coverage/execution.hpp"

#include <algorithm>

namespace tracebraid::analysis {

Execution::Execution(const std::vector<CountedSpan>& spans) {
  for (const auto& [span, count] : spans) {
    runs_from_[span.start] += count.runs;
    runs_from_[span.end] -= count.runs;
    taken_by_end_[span.end] += count.taken;
  }
  std::uint64_t runs = 0;
  for (auto& [address, change] : runs_from_) {
    change = runs += change;
  }
}

std::uint64_t Execution::runs_at(std::uint64_t address) const {
  return std::prev(runs_from_.upper_bound(address))->second;
}

std::uint64_t Execution::most_runs(std::uint64_t start, std::uint64_t end) const {
  std::uint64_t most = 0;
  for (auto step = std::prev(runs_from_.upper_bound(start));
       step != runs_from_.end() && step->first < end; ++step) {
    most = std::max(most, step->second);
  }
  return most;
}

std::uint64_t Execution::times_taken(const ListedInstruction& branch) const {
  const auto found = taken_by_end_.find(branch.address + branch.size);
  // With a wrong image, a range may begin inside what is listed as one instruction.
  return found != taken_by_end_.end() ? std::min(found->second, runs_at(branch.address)) : 0;
}

}  // namespace tracebraid::analysis
