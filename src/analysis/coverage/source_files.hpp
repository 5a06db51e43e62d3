#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "analysis/coverage/execution.hpp"
#include "tracebraid/coverage.hpp"

namespace tracebraid::analysis {

/// Sums by source line what ran of any number of programs.
class SourceFiles {
public:
  /// `program` has DWARF.
  void add(const Program& program, const std::vector<CountedSpan>& executed);
  [[nodiscard]] std::vector<Coverage::File> files() const;

private:
  struct File {
    std::map<std::string, Coverage::Function> functions;
    std::map<std::uint32_t, std::uint64_t> lines;
    std::vector<Coverage::Branch> branches;
  };

  [[nodiscard]] File& file(std::string_view path);

  std::map<std::string, File, std::less<>> files_;
};

}  // namespace tracebraid::analysis
