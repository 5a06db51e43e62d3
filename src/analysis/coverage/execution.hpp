#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "analysis/code/images.hpp"

namespace tracebraid::analysis {

/// How often a range ran, and how often its last instruction branched.
struct RunCount {
  std::uint64_t runs = 0;
  std::uint64_t taken = 0;
};

struct CountedSpan {
  CodeSpan span;
  RunCount count;
};

/// How often each instruction of one program ran.
class Execution {
public:
  explicit Execution(const std::vector<CountedSpan>& spans);

  [[nodiscard]] std::uint64_t runs_at(std::uint64_t address) const;
  /// Of the instruction from `start` up to `end` that ran most.
  [[nodiscard]] std::uint64_t most_runs(std::uint64_t start, std::uint64_t end) const;
  [[nodiscard]] std::uint64_t times_taken(const ListedInstruction& branch) const;

private:
  std::map<std::uint64_t, std::uint64_t> runs_from_{{0, 0}};
  std::map<std::uint64_t, std::uint64_t> taken_by_end_;
};

}  // namespace tracebraid::analysis
