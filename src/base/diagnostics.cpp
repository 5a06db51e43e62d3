#include "base/diagnostics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/escape.hpp"
#include "base/text.hpp"

namespace tracebraid {
namespace {

constexpr std::size_t shown_per_kind = 5;

bool comes_first(const Problem& a, const Problem& b) {
  return std::tie(a.offset, a.cause) < std::tie(b.offset, b.cause);
}

}  // namespace

std::string to_string(const Problem& problem) {
  std::string line = problem.file;
  if (problem.offset) {
    line += fmt::format("{}offset {}", line.empty() ? "" : ", ", *problem.offset);
  }
  line += (line.empty() ? "" : ": ") + problem.cause;
  if (problem.count > 1) {
    line += fmt::format(", and {} more like it", problem.count - 1);
  }
  if (problem.lost_bytes != 0) {
    line += fmt::format(" ({} skipped)", counted(problem.lost_bytes, "byte"));
  }
  if (!problem.advice.empty()) {
    line += ". " + problem.advice;
  }
  return printable(line);
}

void refuse(const Problem& problem) { throw Error(to_string(problem)); }

void Diagnostics::report(Problem problem) {
  if (strict_ && problem.severity == Severity::damage) {
    refuse(problem);
  }
  const std::scoped_lock lock(mutex_);
  Kind& kind = by_file_and_code_[{problem.file, problem.code}];
  kind.count += problem.count;
  kind.lost_bytes += problem.lost_bytes;
  const auto place = std::ranges::upper_bound(kind.first, problem, comes_first);
  kind.first.insert(place, std::move(problem));
  if (kind.first.size() > shown_per_kind) {
    kind.first.pop_back();
  }
}

void Diagnostics::report_all(const std::vector<Problem>& problems) {
  for (const Problem& problem : problems) {
    report(problem);
  }
}

void Diagnostics::absorb(const Diagnostics& pass) {
  const std::scoped_lock lock(mutex_, pass.mutex_);
  for (const auto& [key, found] : pass.by_file_and_code_) {
    if (Kind& known = by_file_and_code_[key]; found.count > known.count) {
      known = found;
    }
  }
}

std::vector<Problem> Diagnostics::problems() const {
  const std::scoped_lock lock(mutex_);
  std::vector<Problem> all;
  for (const auto& [key, kind] : by_file_and_code_) {
    std::uint64_t other_count = kind.count;
    std::uint64_t other_bytes = kind.lost_bytes;
    for (const Problem& problem : kind.first) {
      all.push_back(problem);
      other_count -= problem.count;
      other_bytes -= problem.lost_bytes;
    }
    all.back().count += other_count;
    all.back().lost_bytes += other_bytes;
  }
  return all;
}

}  // namespace tracebraid
