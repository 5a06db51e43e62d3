#include "formats/perfetto/read/perfetto_source.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "formats/perfetto/read/rows/decode_chunk.hpp"
#include "formats/perfetto/read/scan/kept_scan.hpp"
#include "formats/perfetto/read/scan/manifest.hpp"
#include "formats/perfetto/read/scan/source_description.hpp"
#include "reader/spans.hpp"
#include "reader/whole_chunk_decoder.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// How much garbage may come before the first packet of a file that the user named.
constexpr std::uint64_t longest_banner = std::uint64_t{1} << 20U;

/// Removes the files that `is_wanted` from `files`.
template <typename Predicate>
std::vector<InputFile> take_files(std::vector<InputFile>& files, Predicate is_wanted) {
  const auto first = std::stable_partition(files.begin(), files.end(), std::not_fn(is_wanted));
  std::vector<InputFile> taken(first, files.end());
  files.erase(first, files.end());
  return taken;
}

}  // namespace

PerfettoSource::PerfettoSource(std::unique_ptr<TraceIndex> index, ClockModel model,
                               Workers& workers)
    : index_(std::move(index)) {
  if (model == ClockModel::perfetto) {
    processor_clocks_.emplace(*index_);
    workers.for_each(index_->chunks.size(), [&](std::size_t chunk, unsigned /*lane*/) {
      convert_spans(index_->chunks[chunk]);
    });
  }
  description = describe(*index_);
}

/// The trace processor's conversion jumps back and forth, so the only sure span is of its results.
void PerfettoSource::convert_spans(ChunkIndex& chunk) const {
  StampConverter convert = converter();
  Spans spans;
  for (const ReadingSpan& span : chunk.other_spans) {
    for (const Reading reading : {span.first, span.last}) {
      const RowTime time = convert({ticks(reading), span.clock}, chunk.first_packet + chunk.packets,
                                   NoRoute::retry_at_end);
      spans.add(time.clock, time.reading);
    }
  }
  chunk.other_spans = spans.take();

  if (std::ranges::all_of(chunk.spans, [&](const ReadingSpan& span) {
        return span.clock == index_->trace_clock;
      })) {
    return;
  }
  Batch batch;
  Diagnostics unheard;
  decode_chunk(*index_, chunk, {.values = false, .fields = false}, convert, classes_, batch,
               unheard);
  for (const Row& row : batch.rows) {
    spans.add(row.clock, row.reading);
  }
  chunk.spans = spans.take();
}

const std::vector<StatementRun>& PerfettoSource::statement_runs() const {
  std::call_once(finds_statement_runs_,
                 [&] { statement_runs_ = find_statement_runs(*index_, converter()); });
  return statement_runs_;
}

/// The runs of statements are numbered on from the chunks of the index.
std::vector<Chunk> PerfettoSource::chunks(const Demand& demand) const {
  // A trace of counters and samples has no events, but still a place on the timeline.
  const bool has_events = std::ranges::any_of(
      index_->chunks, [](const ChunkIndex& chunk) { return !chunk.spans.empty(); });
  std::vector<Chunk> chunks;
  for (std::size_t id = 0; id < index_->chunks.size(); ++id) {
    const ChunkIndex& chunk = index_->chunks[id];
    const std::vector<ReadingSpan>& spans = has_events ? chunk.spans : chunk.other_spans;
    if (!spans.empty()) {
      chunks.push_back({id, chunk.file_bytes, spans});
    }
  }
  for (std::size_t run = 0; demand.statements && run < statement_runs().size(); ++run) {
    chunks.push_back({index_->chunks.size() + run, 0, statement_runs()[run].spans});
  }
  return chunks;
}

std::unique_ptr<Decoder> PerfettoSource::open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const {
  return std::make_unique<WholeChunkDecoder>([this, id = chunk.id, demand,
                                              &diagnostics](Batch& batch) {
    if (id < index_->chunks.size()) {
      decode_chunk(*index_, index_->chunks[id], demand, converter(), classes_, batch, diagnostics);
    } else {
      decode_statements(*index_, statement_runs()[id - index_->chunks.size()], converter(), batch);
    }
  });
}

std::vector<SummaryTable> PerfettoSource::tables(
    std::span<const std::shared_ptr<const ClockMap>> /*maps*/) const {
  SummaryTable table{"packets", {"payload", "packets", "bytes"}};
  for (const auto& [kind, totals] : index_->payloads) {
    table.rows.push_back({payload_name(kind), static_cast<std::int64_t>(totals.packets),
                          static_cast<std::int64_t>(totals.bytes)});
  }
  return {table};
}

std::vector<std::unique_ptr<Source>> read_traces(ReadRequest& request) {
  const auto is_trace = [&](const InputFile& file) {
    return PacketCursor::looks_like_trace(file, request.is_single_file ? longest_banner : 1);
  };
  std::vector<InputFile> traces = take_files(request.files, is_trace);
  std::vector<std::unique_ptr<Source>> sources;
  const auto add = [&](const std::vector<InputFile>& files, const Manifest* manifest,
                       std::string_view path) {
    cache::Index kept = request.index.with("perfetto");
    for (const InputFile& file : files) {
      kept = kept.with(file.name());
    }
    // An archive may have two members of one name.
    kept = kept.with(std::to_string(sources.size()));
    std::unique_ptr<TraceIndex> index =
        recall_or_scan(files, kept, request.workers, request.diagnostics);
    if (manifest != nullptr) {
      apply_manifest(*manifest, *index, request.diagnostics);
    }
    sources.push_back(std::make_unique<PerfettoSource>(
        std::move(index), request.options.clock_model, request.workers));
    sources.back()->description.name = request.source_name(path);
  };
  if (traces.empty()) {
    return sources;
  }

  for (const InputFile& file : take_files(request.files, is_manifest)) {
    const Manifest manifest = read_manifest(file);
    const std::vector<InputFile> members = take_files(
        traces, [&](const InputFile& trace) { return trace.name().starts_with(manifest.folder); });
    if (!members.empty()) {
      add(members, &manifest, file.folder());
    }
  }
  for (const InputFile& file : traces) {
    add({file}, nullptr, file.name());
  }
  return sources;
}

}  // namespace tracebraid::perfetto::reader
