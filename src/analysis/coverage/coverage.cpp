#include "analysis/coverage/coverage.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "analysis/code/ranges.hpp"
#include "analysis/coverage/source_files.hpp"
#include "hardware/rows/unfollowed.hpp"

namespace tracebraid::analysis {
namespace {

/// What one worker has seen.
struct RangeTally {
  RangeTable table;
  std::vector<RunCount> counts;  ///< By range.
  coresight::Unfollowed unfollowed;
  std::set<std::uint32_t> sources;

  void add(const Batch& batch) {
    bool has_flow = false;
    for (const Row& row : batch.rows) {
      const EventRef event{&row, &batch};
      if (const std::optional<RangeTable::Run> run = table.read(event)) {
        counts.resize(table.ranges().size());
        ++counts[run->range].runs;
        counts[run->range].taken += run->is_taken ? 1 : 0;
        has_flow = true;
      } else if (row.type == &coresight::unfollowed_class()) {
        unfollowed += coresight::read_unfollowed(event);
        has_flow = true;
      }
    }
    if (has_flow) {
      sources.insert(batch.source);
    }
  }
};

std::uint64_t instructions_with_lines(const Program& program, const CodeRange& range) {
  const auto has_line = [&](std::uint64_t address) {
    const std::vector<SourceFrame> frames = program.frames_at(address);
    return !frames.empty() && frames.back().line != 0;
  };
  const std::vector<ListedInstruction> listing = instructions_of(program, range.span);
  if (listing.size() != range.instructions) {
    return has_line(range.span.start) ? range.instructions : 0;
  }
  return std::ranges::count_if(listing, has_line, &ListedInstruction::address);
}

/// Joins the workers' tallies, and sorts their ranges by program.
class CoverageBuilder {
public:
  explicit CoverageBuilder(const Braid& braid) : braid_(braid), images_(braid) {}

  void add(const RangeTally& tally) {
    for (std::size_t index = 0; index < tally.counts.size(); ++index) {
      add(tally.table.ranges()[index], tally.counts[index]);
    }
    unfollowed_ += tally.unfollowed;
    sources_.insert(tally.sources.begin(), tally.sources.end());
  }

  [[nodiscard]] Coverage finish() {
    if (sources_.empty()) {
      throw Error(
          "coverage needs an instruction trace, and the selected inputs and window hold none. Give "
          "it a CoreSight capture, or a perf.data that was recorded with -e cs_etm//");
    }
    for (const std::uint32_t source : sources_) {
      for (const Chunk& chunk : braid_.sources()[source]->chunks({})) {
        basis_.bytes += chunk.size;
      }
    }
    basis_.steps_without_code = unfollowed_.steps_without_code;
    basis_.steps_lost = unfollowed_.steps_lost;
    basis_.steps += basis_.steps_without_code + basis_.steps_lost;
    basis_.damaged_bytes = unfollowed_.damaged_bytes;
    basis_.overflows = unfollowed_.overflows;
    return {list_files(), basis_};
  }

private:
  void add(const CodeRange& range, RunCount count) {
    std::uint64_t with_lines = 0;
    if (!range.image.empty()) {
      if (const Program& program = images_.open(range.image); program.debug_info() != nullptr) {
        executed_[&program].push_back({range.span, count});
        with_lines = instructions_with_lines(program, range);
      }
    }
    basis_.steps += count.runs;
    basis_.instructions += count.runs * range.instructions;
    basis_.instructions_without_lines += count.runs * (range.instructions - with_lines);
  }

  [[nodiscard]] std::vector<Coverage::File> list_files() {
    // An image of which nothing ran is not covered, which is a result too.
    for (const Image& image : braid_.options().images) {
      if (is_traceable(image)) {
        static_cast<void>(images_.open(image.path));
      }
    }
    SourceFiles files;
    for (const auto& [path, program] : images_.programs()) {
      if (program.debug_info() != nullptr) {
        files.add(program, executed_[&program]);
      }
    }
    images_.report(braid_.diagnostics());
    return files.files();
  }

  const Braid& braid_;
  Images images_;
  std::map<const Program*, std::vector<CountedSpan>> executed_;
  coresight::Unfollowed unfollowed_;
  std::set<std::uint32_t> sources_;
  Coverage::Basis basis_;
};

}  // namespace

Coverage measure_coverage(const Braid& braid) {
  Selection selection = braid.selection();
  selection.events.clear();
  selection.code = true;
  std::vector<RangeTally> tallies(braid.workers().size());
  braid.in_any_order(selection,
                     [&](const Batch& batch, unsigned lane) { tallies[lane].add(batch); });

  CoverageBuilder builder(braid);
  for (const RangeTally& tally : tallies) {
    builder.add(tally);
  }
  return builder.finish();
}

}  // namespace tracebraid::analysis
