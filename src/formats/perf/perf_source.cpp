#include "formats/perf/perf_source.hpp"

#include <algorithm>

#include "formats/perf/describe.hpp"
#include "formats/perf/dump.hpp"
#include "formats/perf/etm/capture.hpp"
#include "formats/perf/rows/block_rows.hpp"
#include "hardware/capture_source.hpp"
#include "reader/whole_chunk_decoder.hpp"

namespace tracebraid::perf {
namespace {

class PerfSource final : public Source {
public:
  PerfSource(const RecordingFiles& files, const ReadRequest& request)
      : recording_(files.records, request.diagnostics),
        symbols_(recording_, files.kernel, request.options, request.diagnostics) {
    description.name = request.source_name(files.path);
    describe(recording_, description);
    report_limits(recording_, symbols_, request.diagnostics);
    rows_.emplace(recording_, symbols_, description.main_clock, description, request.diagnostics);
    if (recording_.aux.is_coresight()) {
      scan_trace(request);
    }
  }

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& demand) const override {
    std::vector<Chunk> all;
    for (const RecordBlock& block : recording_.blocks) {
      all.push_back({all.size(), block.size, rows_->spans_of(block)});
    }
    for (Chunk& chunk : trace_ ? trace_->chunks(demand) : std::vector<Chunk>()) {
      chunk.id += recording_.blocks.size();
      all.push_back(std::move(chunk));
    }
    return all;
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    if (chunk.id >= recording_.blocks.size()) {
      return trace_->open({chunk.id - recording_.blocks.size(), chunk.size, chunk.spans}, demand,
                          diagnostics);
    }
    return std::make_unique<WholeChunkDecoder>(
        [this, &block = recording_.blocks[chunk.id], demand, &diagnostics](Batch& batch) {
          rows_->decode(block, demand, batch, diagnostics);
        });
  }

  void dump(const TextSink& out, Diagnostics& diagnostics) const override {
    dump_records(recording_, out);
    if (trace_) {
      trace_->dump(out, diagnostics);
    }
  }

  [[nodiscard]] std::vector<SummaryTable> tables(
      std::span<const std::shared_ptr<const ClockMap>> maps) const override {
    std::vector<SummaryTable> all = trace_ ? trace_->tables(maps) : std::vector<SummaryTable>();
    all.insert(all.begin(), sampled_events(recording_));
    return all;
  }

  /// Its programs are looked for all over this machine, as they are needed.
  [[nodiscard]] std::optional<std::vector<std::string>> side_files() const override {
    return std::nullopt;
  }

private:
  [[nodiscard]] std::shared_ptr<coresight::Host> make_host(Workers& workers) const {
    auto host = std::make_shared<coresight::Host>(coresight::Host{recording_.processes});
    const std::vector<MappedFile>& files = recording_.process_log.files;
    host->files.resize(files.size());
    workers.for_each(files.size(), [&](std::size_t index, unsigned) {
      host->files[index] = {files[index].path, symbols_.program_of(index)};
    });
    for (const Stamp& start : recording_.aux.starts) {
      host->trace_start = std::min(*start.time, host->trace_start.value_or(*start.time));
    }
    // The kernel states it even where the records are on another clock than the one it leads to.
    if (!recording_.header.attributes.all().front().clock_id) {
      host->conversion = recording_.aux.conversion;
    }
    return host;
  }

  void scan_trace(const ReadRequest& request) {
    const AuxLog& aux = recording_.aux;
    const InputFile& file = recording_.ranges.front().file;
    const bool is_timed = !recording_.times.empty() &&
                          std::ranges::all_of(aux.written, [](const AuxLog::Written& stretch) {
                            return stretch.stamp.time.has_value();
                          });
    const std::vector<AuxFragment> fragments =
        find_fragments(aux, is_timed ? std::optional(recording_.times.last) : std::nullopt,
                       file.name(), request.diagnostics);
    const std::shared_ptr<coresight::Host> host = make_host(request.workers);
    host->clock =
        is_timed ? description.main_clock : static_cast<ClockIndex>(description.clocks.size());
    if (!is_timed) {
      description.clocks.push_back({.name = "order", .unit = Clock::Unit::work});
      host->trace_start = 0;
    }
    trace_ =
        coresight::scan_capture(describe_capture(aux, fragments, file, host, request.diagnostics),
                                symbols_.resident(), request, description);
    description = trace_->description;
    if (recording_.times.empty()) {
      // Timestamps in the trace have added their counter, which is better than a mere order.
      description.main_clock = description.clocks.size() > 1 ? 1 : 0;
    }
  }

  Recording recording_;
  Symbols symbols_;
  std::optional<BlockRows> rows_;
  std::unique_ptr<Source> trace_;  ///< Of CoreSight, if there is any.
};

}  // namespace

std::unique_ptr<Source> scan_recording(const RecordingFiles& files, const ReadRequest& request) {
  return std::make_unique<PerfSource>(files, request);
}

}  // namespace tracebraid::perf
