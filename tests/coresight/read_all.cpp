#include "coresight/read_all.hpp"

#include <algorithm>
#include <cstdlib>

#include "hardware/capture_source.hpp"

namespace tracebraid::coresight {
namespace {

void check_chunk(const Source& source, const Chunk& chunk, Diagnostics& diagnostics) {
  // A few bytes can stand for millions of events.
  constexpr int most_batches = 200;
  const auto decoder = source.open(chunk, {.batch_bytes = 4096}, diagnostics);
  Row last{.clock = no_clock};
  Batch batch;
  bool more = true;
  for (int count = 0; more && count < most_batches; ++count) {
    batch.clear();
    more = decoder->decode(batch);
    for (const Row& row : batch.rows) {
      const bool is_covered = std::ranges::any_of(chunk.spans, [&](const ReadingSpan& span) {
        return span.clock == row.clock && span.first <= row.reading && row.reading <= span.last;
      });
      if (!is_covered || (row.clock == last.clock && row.reading < last.reading)) {
        std::abort();
      }
      last = row;
    }
  }
}

}  // namespace

void read_all(Capture capture, Detail detail) {
  const Options options{.detail = detail};
  Workers workers(1);
  Diagnostics diagnostics;
  const ReadRequest request{.source_name = [](std::string_view path) { return std::string(path); },
                            .options = options,
                            .workers = workers,
                            .diagnostics = diagnostics};
  const std::unique_ptr<Source> source = scan_capture(std::move(capture), {}, request);
  for (const Chunk& chunk : source->chunks({})) {
    check_chunk(*source, chunk, diagnostics);
  }
  source->dump([](std::string_view) {}, diagnostics);
}

}  // namespace tracebraid::coresight
