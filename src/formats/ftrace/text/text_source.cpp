#include "formats/ftrace/text/text_source.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "formats/ftrace/names.hpp"
#include "formats/ftrace/text/line_head.hpp"
#include "formats/ftrace/text/text_rows.hpp"
#include "reader/listed_source.hpp"

namespace tracebraid::ftrace {
namespace {

class TextSource final : public ListedSource {
public:
  TextSource(TextIndex index, std::string_view clock_name) : index_(std::move(index)) {
    Clock clock = trace_clock(clock_name);
    clock.precision = index_.step > 1 ? index_.step : 0;
    // trace-cmd 3.1 also prints the nanoseconds of "boot" as a count, which only the user can tell.
    if (index_.has_counts && clock_name.empty()) {
      clock.unit = Clock::Unit::unknown_rate;
    }
    description = {.format = "ftrace",
                   .version = "text",
                   .traces = {{.name = std::string(index_.file.base_name())}},
                   .clocks = {clock},
                   .main_clock = 0};
    if (!index_.tracer.empty()) {
      description.traces[0].environment.emplace_back("tracer", index_.tracer);
    }
    for (const auto& [stream, number] : index_.streams) {
      description.streams.push_back({stream_name(stream.first, stream.second)});
    }
    add_sync_markers(index_.markers, description);
    for (const TextChunk& chunk : index_.chunks) {
      list_chunk(chunk.bytes.size(), chunk.spans);
    }
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    LineReader lines(index_.file, {0, index_.file.size()});
    for (Line line; lines.next(line);) {
      const std::string_view kind = has_head(line.text)           ? "event"
                                    : read_lost_events(line.text) ? "loss"
                                                                  : "other";
      out(fmt::format("offset {}: {} {}\n", line.offset, kind, printable(line.text)));
    }
  }

private:
  void decode(const Chunk& chunk, const Demand& /*demand*/, Batch& batch,
              Diagnostics& diagnostics) const override {
    RowBuilder row(classes_, names_, batch);
    add_text_rows(index_, index_.chunks[chunk.id], row, diagnostics);
  }

  void state(Batch& batch) const override { state_tasks(index_.tasks, batch); }

  TextIndex index_;
  mutable NamePool names_;
  mutable ClassRegistry classes_;
};

bool has_untimed_lines(const TextChunk& chunk) {
  return std::ranges::count(chunk.spans, no_clock, &ReadingSpan::clock) != 0;
}

}  // namespace

std::unique_ptr<Source> read_text(const InputFile& file, const ReadRequest& request) {
  std::optional<TextIndex> index = scan_text(file, request.workers, request.diagnostics);
  if (!index) {
    return nullptr;
  }
  if (std::ranges::any_of(index->chunks, has_untimed_lines)) {
    request.diagnostics.report(
        {.code = "ftrace.no_time",
         .file = file.name(),
         .cause = "the lines of this function graph have no time, so they are not on the timeline",
         .advice = "Before you save the trace, write 1 to options/funcgraph-abstime"});
  }
  return std::make_unique<TextSource>(std::move(*index),
                                      request.setting(trace_clock_option, file).value_or(""));
}

}  // namespace tracebraid::ftrace
