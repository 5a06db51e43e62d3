// Coverage as text for people, and as a tracefile for lcov.

#include <fmt/core.h>

#include <algorithm>

#include "analysis/columns.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "tracebraid/coverage.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid {
namespace analysis {
namespace {

constexpr std::string_view no_lines =
    "no image has source lines. Build with -g and give the program as --image, or the folder of "
    "its debug file as --symbols";

/// With more files than this that never ran, as in a library, they are only counted.
constexpr std::size_t most_idle_files_listed = 20;
constexpr std::size_t most_line_runs_listed = 8;

struct Hits {
  std::uint64_t hit = 0;
  std::uint64_t found = 0;

  void add(std::uint64_t count) {
    hit += count != 0 ? 1 : 0;
    ++found;
  }
  [[nodiscard]] std::string text() const {
    return found == 0 ? "-" : fmt::format("{}/{} {:>6}", hit, found, percent(hit, found));
  }
};

struct FileHits {
  Hits lines;
  Hits directions;
  Hits functions;

  FileHits& add(const Coverage::File& file) {
    for (const Coverage::Line& line : file.lines) {
      lines.add(line.count);
    }
    for (const Coverage::Branch& branch : file.branches) {
      directions.add(branch.taken);
      directions.add(branch.not_taken);
    }
    for (const Coverage::Function& function : file.functions) {
      functions.add(function.count);
    }
    return *this;
  }
  [[nodiscard]] std::vector<std::string> row(std::string name, std::string remark) const {
    return {std::move(name), lines.text(), directions.text(), functions.text(), std::move(remark)};
  }
};

/// "12, 40-44": a run goes on over lines that have no code.
std::string idle_lines(const Coverage::File& file) {
  std::vector<std::string> runs;
  const auto is_idle = [](const Coverage::Line& line) { return line.count == 0; };
  for (auto first = std::ranges::find_if(file.lines, is_idle); first != file.lines.end();) {
    if (runs.size() == most_line_runs_listed) {
      runs.emplace_back("...");
      break;
    }
    const auto end = std::find_if_not(first, file.lines.end(), is_idle);
    runs.push_back(end - first == 1 ? std::to_string(first->number)
                                    : fmt::format("{}-{}", first->number, end[-1].number));
    first = std::find_if(end, file.lines.end(), is_idle);
  }
  return join(runs, ", ");
}

std::string table_of_files(const std::vector<Coverage::File>& files) {
  const auto is_idle = [](const Coverage::File& file) {
    return FileHits().add(file).lines.hit == 0;
  };
  const auto idle_count = static_cast<std::size_t>(std::ranges::count_if(files, is_idle));
  Columns table("<>>><", {"file", "lines", "branch directions", "functions", "lines not run"});
  FileHits unlisted;
  FileHits total;
  for (const Coverage::File& file : files) {
    total.add(file);
    if (idle_count > most_idle_files_listed && is_idle(file)) {
      unlisted.add(file);
    } else {
      table.add(FileHits().add(file).row(file.path, idle_lines(file)));
    }
  }
  if (idle_count > most_idle_files_listed) {
    table.add(unlisted.row(fmt::format("{} other files", idle_count), "all"));
  }
  table.add(total.row("total", ""));
  return table.text();
}

std::string basis_text(const Coverage::Basis& basis) {
  Columns table("<>><", {});
  const auto add = [&](const char* label, std::uint64_t part, std::uint64_t whole,
                       const char* unit) {
    table.add({label, percent(part, whole), fmt::format("{} of {}", part, whole), unit});
  };
  add("  had no code", basis.steps_without_code, basis.steps, "branches");
  add("  lost", basis.steps_lost, basis.steps, "branches");
  add("  damaged", basis.damaged_bytes, basis.bytes, "bytes");
  add("  had no line", basis.instructions_without_lines, basis.instructions, "instructions");
  std::string text = "Of the trace:\n" + table.text();
  if (basis.overflows != 0) {
    text += fmt::format("An unknown amount more was never recorded, in {}.\n",
                        counted(basis.overflows, "overflow"));
  }
  if (basis.overflows + basis.steps_lost + basis.steps_without_code + basis.damaged_bytes != 0) {
    text += "Where the trace could not be followed, further lines may have run.\n";
  }
  return text;
}

/// lcov 1 ends a function's name at its first comma.
std::string lcov_name(const Coverage::Function& function) {
  std::string name = printable(function.name);
  std::ranges::replace(name, ',', ';');
  return name;
}

std::string lcov_record(const Coverage::File& file) {
  const FileHits hits = FileHits().add(file);
  std::string text = fmt::format("TN:\nSF:{}\n", printable(file.path));
  for (const Coverage::Function& function : file.functions) {
    text += fmt::format("FN:{},{}\n", function.line, lcov_name(function));
  }
  for (const Coverage::Function& function : file.functions) {
    text += fmt::format("FNDA:{},{}\n", function.count, lcov_name(function));
  }
  text += fmt::format("FNF:{}\nFNH:{}\n", hits.functions.found, hits.functions.hit);
  std::uint32_t line = 0;
  std::uint32_t block = 0;
  for (const Coverage::Branch& branch : file.branches) {
    block = std::exchange(line, branch.line) == branch.line ? block + 1 : 0;
    const auto count = [&](std::uint64_t times) {
      return branch.taken + branch.not_taken != 0 ? std::to_string(times) : "-";
    };
    text += fmt::format("BRDA:{0},{1},0,{2}\nBRDA:{0},{1},1,{3}\n", line, block,
                        count(branch.taken), count(branch.not_taken));
  }
  text += fmt::format("BRF:{}\nBRH:{}\n", hits.directions.found, hits.directions.hit);
  for (const Coverage::Line& each : file.lines) {
    text += fmt::format("DA:{},{}\n", each.number, each.count);
  }
  return text + fmt::format("LF:{}\nLH:{}\nend_of_record\n", hits.lines.found, hits.lines.hit);
}

}  // namespace
}  // namespace analysis

std::string to_text(const Coverage& coverage) {
  return (coverage.files.empty()
              ? fmt::format("No lines are listed, because {}.\n", analysis::no_lines)
              : analysis::table_of_files(coverage.files)) +
         "\n" + to_text(coverage.basis);
}

std::string to_text(const Coverage::Basis& basis) { return analysis::basis_text(basis); }

std::string to_lcov(const Coverage& coverage) {
  if (coverage.files.empty()) {
    throw Error(std::string(analysis::no_lines));
  }
  std::string text;
  for (const Coverage::File& file : coverage.files) {
    text += analysis::lcov_record(file);
  }
  return text;
}

}  // namespace tracebraid
