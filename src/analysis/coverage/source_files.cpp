#include "analysis/coverage/source_files.hpp"

#include <algorithm>
#include <tuple>

namespace tracebraid::analysis {
namespace {

/// By address. Those that never ran are found only where mapping symbols tell code from data.
std::map<std::uint64_t, ListedInstruction> conditional_branches(
    const Program& program, std::vector<CodeSpan> spans, const std::vector<CountedSpan>& executed) {
  if (spans.empty()) {
    std::ranges::transform(executed, std::back_inserter(spans), &CountedSpan::span);
  }
  std::map<std::uint64_t, ListedInstruction> branches;
  for (const CodeSpan& span : spans) {
    for (const ListedInstruction& instruction : instructions_of(program, span)) {
      if (instruction.is_conditional_branch) {
        branches.emplace(instruction.address, instruction);
      }
    }
  }
  return branches;
}

/// A pool of constants has a line too, but can never run.
bool is_data(const std::vector<CodeSpan>& spans, const LineRange& range) {
  const auto after = std::ranges::upper_bound(spans, range.start, {}, &CodeSpan::start);
  return after != spans.begin() && after[-1].isa == Isa::other && range.end <= after[-1].end;
}

}  // namespace

SourceFiles::File& SourceFiles::file(std::string_view path) {
  const auto found = files_.find(path);
  return found != files_.end() ? found->second : files_[std::string(path)];
}

void SourceFiles::add(const Program& program, const std::vector<CountedSpan>& executed) {
  const Execution execution(executed);
  const std::vector<CodeSpan> spans = code_spans(program);
  const auto branches = conditional_branches(program, spans, executed);

  std::map<std::tuple<std::uint64_t, File*, std::uint32_t>, std::uint64_t> runs_of_copies;
  program.debug_info()->for_each_line([&](const LineRange& range) {
    if (is_data(spans, range)) {
      return;
    }
    File& source = file(range.source.file);
    std::uint64_t& runs = runs_of_copies[{range.copy, &source, range.source.line}];
    runs = std::max(runs, execution.most_runs(range.start, range.end));
    for (auto branch = branches.lower_bound(range.start);
         branch != branches.end() && branch->first < range.end; ++branch) {
      const std::uint64_t taken = execution.times_taken(branch->second);
      source.branches.push_back(
          {range.source.line, branch->first, taken, execution.runs_at(branch->first) - taken});
    }
  });
  for (const auto& [place, runs] : runs_of_copies) {
    const auto& [copy, source, line] = place;
    source->lines[line] += runs;
  }

  for (const Function& function : program.functions()) {
    const SourceFrame entry = program.frames_at(function.address).at(0);
    if (const auto source = files_.find(entry.file); source != files_.end()) {
      source->second.functions
          .try_emplace(function.name, Coverage::Function{function.name, entry.line})
          .first->second.count += execution.runs_at(function.address);
    }
  }
}

std::vector<Coverage::File> SourceFiles::files() const {
  std::vector<Coverage::File> all;
  for (const auto& [path, source] : files_) {
    Coverage::File& listed =
        all.emplace_back(Coverage::File{.path = path, .branches = source.branches});
    for (const auto& [name, function] : source.functions) {
      listed.functions.push_back(function);
    }
    for (const auto& [number, count] : source.lines) {
      listed.lines.push_back({number, count});
    }
    std::ranges::stable_sort(listed.functions, {}, &Coverage::Function::line);
    std::ranges::stable_sort(listed.branches, {}, &Coverage::Branch::line);
  }
  return all;
}

}  // namespace tracebraid::analysis
