#include "formats/ftrace/dat/dat_source.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "formats/ftrace/clocks.hpp"
#include "formats/ftrace/dat/blocks.hpp"
#include "formats/ftrace/dat/description.hpp"
#include "formats/ftrace/dat/page.hpp"
#include "formats/ftrace/dat/record_types.hpp"
#include "formats/ftrace/losses.hpp"
#include "reader/listed_source.hpp"
#include "reader/spans.hpp"

namespace tracebraid::ftrace {
namespace {

struct BlockFindings {
  Spans spans;
  std::vector<SyncMarker> markers;
};

class DatSource final : public ListedSource {
public:
  DatSource(const InputFile& file, const ReadRequest& request)
      : file_(file),
        header_(read_header(file, request.diagnostics)),
        blocks_(list_blocks(file, header_)) {
    DatDescription described =
        describe(file, header_, request.setting(trace_clock_option, file).value_or(""));
    description = std::move(described.source);
    clock_of_instance_ = std::move(described.clock_of_instance);
    scan(request.workers);
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    for (const Block& block : blocks_) {
      for_each_page(
          block, read_block(file_, header_, block),
          [&](Page page, Bytes /*bytes*/, std::uint64_t offset) {
            const std::uint64_t start = page.time();
            std::uint64_t records = 0;
            for (Bytes record; page.next(record);) {
              ++records;
            }
            out(fmt::format("offset {}: page of {} at {}, {}{}{}\n", offset,
                            printable(description.streams[block.stream].name), start,
                            counted(records, "record"), page.lost() ? ", after a loss" : "",
                            page.is_whole() ? "" : ", malformed"));
          });
    }
  }

private:
  /// Calls `visit(page, bytes, offset)`. The offset of a compressed page is that of its block.
  template <typename Visit>
  void for_each_page(const Block& block, const BlockContent& content, Visit visit) const {
    const Instance& instance = header_.instances[block.instance];
    for (std::size_t start = 0; start < content.pages.size(); start += instance.page_size) {
      const Bytes bytes =
          as_bytes(std::string_view(content.pages).substr(start, instance.page_size));
      visit(Page(bytes, instance.page_size, header_.kernel), bytes,
            block.bytes.begin + (instance.is_compressed ? 0 : start));
    }
  }

  /// The file does not say how well a guest's clock was measured, so its times have no bound.
  [[nodiscard]] RowTime time_of(const Block& block, std::uint64_t time) const {
    if (header_.time_shift) {
      time = header_.time_shift->host_time(block.cpu, time);
    }
    if (const std::optional<TscScale>& scale = header_.tsc_scale) {
      time = static_cast<std::uint64_t>(Uint128{time} * scale->multiplier >> scale->shift);
    }
    return {clock_of_instance_[block.instance], Reading{time}, header_.time_shift ? no_bound : 0};
  }

  void scan_block(const Block& block, BlockFindings& found) const {
    for_each_page(block, read_block(file_, header_, block), [&](Page page, Bytes, std::uint64_t) {
      for (Bytes record; page.next(record) && types_.is_known(record);) {
        const RowTime time = time_of(block, page.time());
        found.spans.add(time.clock, time.reading);
        const std::string_view marker = types_.marker_of(record);
        if (marker.starts_with(SyncMarker::prefix)) [[unlikely]] {
          found.markers.push_back(
              {{time.clock, time.reading}, std::string(marker.substr(0, marker.find('\0')))});
        }
      }
    });
  }

  void scan(Workers& workers) {
    std::vector<BlockFindings> findings(blocks_.size());
    workers.for_each(blocks_.size(), [&](std::size_t number, unsigned /*lane*/) {
      scan_block(blocks_[number], findings[number]);
    });
    std::vector<SyncMarker> markers;
    std::vector<ReadingSpan> before;
    for (std::size_t number = 0; number < blocks_.size(); ++number) {
      std::vector<ReadingSpan> spans = findings[number].spans.take();
      if (spans.empty() && !before.empty()) {
        // It may have gaps, which stand by the event before them.
        spans = {{before[0].clock, before[0].last, before[0].last}};
      }
      before = spans;
      list_chunk(blocks_[number].bytes.size(), std::move(spans));
      std::ranges::move(findings[number].markers, std::back_inserter(markers));
    }
    std::ranges::stable_sort(markers, {}, [](const SyncMarker& each) { return each.at.reading; });
    add_sync_markers(markers, description);
  }

  void decode(const Chunk& chunk, const Demand& demand, Batch& batch,
              Diagnostics& diagnostics) const override {
    const Block& block = blocks_[chunk.id];
    // Of the last event, where a gap goes.
    RowTime time;
    if (!chunk.spans.empty()) {
      time = {chunk.spans[0].clock, chunk.spans[0].first};
    }
    const auto skip = [&](const char* code, std::string cause, std::uint64_t offset,
                          std::uint64_t bytes) {
      add_gap(batch, block.stream, time.clock, time.reading,
              {.reason = "unreadable pages", .lost_bytes = bytes});
      diagnostics.report({Severity::damage, code, file_.name(), offset, bytes, std::move(cause),
                          "All other pages were read"});
    };
    const BlockContent content = read_block(file_, header_, block);
    for_each_page(block, content, [&](Page page, Bytes bytes, std::uint64_t offset) {
      if (const std::optional<std::uint64_t> lost = page.lost()) {
        mark_overrun(batch, block.stream, time, *lost, {.file = file_.name(), .offset = offset},
                     diagnostics);
      }
      const std::uint8_t* read = bytes.data();
      bool is_known = true;
      for (Bytes record; page.next(record) && (is_known = types_.is_known(record));) {
        time = time_of(block, page.time());
        types_.add_row(record, block.cpu, block.stream, time, demand.values, batch);
        read = record.data() + record.size();
      }
      const bool is_cut = bytes.size() < header_.instances[block.instance].page_size;
      if (!is_known || (!page.is_whole() && !(is_cut && block.missing_after != 0))) {
        skip("ftrace.bad_page", "a page holds something that is no record of a known type", offset,
             bytes.data() + bytes.size() - read);
      }
    });
    if (content.broken_bytes != 0) {
      skip("ftrace.bad_page", "compressed pages are broken", block.bytes.begin,
           content.broken_bytes);
    }
    if (block.missing_after != 0) {
      skip("ftrace.truncated", fmt::format("the pages of CPU {} end early", block.cpu),
           std::min(block.bytes.end, file_.size()), block.missing_after);
    }
  }

  void state(Batch& batch) const override {
    if (!description.streams.empty()) {
      state_tasks(header_.tasks, batch);
    }
  }

  InputFile file_;
  DatHeader header_;
  RecordTypes types_{header_};
  std::vector<Block> blocks_;
  std::vector<ClockIndex> clock_of_instance_;
};

}  // namespace

std::unique_ptr<Source> read_dat(const InputFile& file, const ReadRequest& request) {
  return std::make_unique<DatSource>(file, request);
}

}  // namespace tracebraid::ftrace
