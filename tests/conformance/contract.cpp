#include "conformance/contract.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>

#include "model/json.hpp"
#include "pipeline/choose_readers.hpp"

namespace tracebraid::testing {
namespace {

/// Makes a decoder that can stop do so many times.
constexpr std::size_t small_batch_bytes = 2048;

/// A chunk's rows, as text to compare.
struct Decoded {
  std::vector<std::string> heads;
  std::vector<std::size_t> field_counts;
  std::vector<std::string> values;
  std::vector<std::string> problems;

  bool operator==(const Decoded&) const = default;
};

class ContractCheck {
public:
  explicit ContractCheck(const Source& source) : source_(source) {}

  std::vector<std::string> run() {
    check_description();
    const std::vector<Chunk> chunks = source_.chunks({});
    // Backwards first, so that no chunk can lean on what an earlier one left behind.
    std::vector<Decoded> backwards(chunks.size());
    for (std::size_t index = chunks.size(); index-- > 0;) {
      backwards[index] = decode(chunks[index], {});
    }
    const Demand bare{.values = false};
    const std::vector<Chunk> bare_chunks = source_.chunks(bare);
    expect(bare_chunks.size() == chunks.size(), "the chunks depend on the demand");
    for (std::size_t index = 0; index < std::min(chunks.size(), bare_chunks.size()); ++index) {
      expect(decode(chunks[index], {}) == backwards[index],
             "rows depend on the order in which chunks are decoded");
      expect(decode(chunks[index], {.batch_bytes = small_batch_bytes}) == backwards[index],
             "rows depend on the size of batches");
      const Decoded without_values = decode(bare_chunks[index], bare);
      expect(without_values.heads == backwards[index].heads &&
                 without_values.field_counts == backwards[index].field_counts,
             "rows depend on whether values are wanted");
      const Decoded without_fields = decode(bare_chunks[index], {.values = false, .fields = false});
      expect(without_fields.heads == backwards[index].heads &&
                 without_fields.problems == backwards[index].problems,
             "rows or problems depend on whether fields are wanted");
    }
    source_.dump([&](std::string_view text) { check_dump(text); }, diagnostics_);
    return {breaches_.begin(), breaches_.end()};
  }

private:
  bool expect(bool holds, std::string_view breach) {
    if (!holds) {
      breaches_.emplace(breach);
    }
    return holds;
  }

  [[nodiscard]] bool is_clock(ClockIndex clock) const {
    return clock < source_.description.clocks.size();
  }

  void check_description() {
    const SourceDescription& description = source_.description;
    expect(is_clock(description.main_clock) || description.main_clock == no_clock,
           "the main clock is not described");
    for (const Stream& stream : description.streams) {
      expect(description.traces.empty() || stream.trace < description.traces.size(),
             "a stream's trace is not described");
    }
    for (const Snapshot& snapshot : description.snapshots) {
      for (const ClockReading& reading : snapshot.readings) {
        expect(is_clock(reading.clock), "a snapshot's clock is not described");
      }
    }
  }

  void check_dump(std::string_view text) {
    expect(std::ranges::none_of(text, [](unsigned char c) { return c < ' ' && c != '\n'; }),
           "the dump has control characters");
  }

  Decoded decode(const Chunk& chunk, const Demand& demand) {
    Decoded decoded;
    std::map<ClockIndex, Reading> floors;
    Diagnostics found;
    const std::unique_ptr<Decoder> decoder = source_.open(chunk, demand, found);
    for (bool more = true; more;) {
      Batch batch;
      more = decoder->decode(batch);
      std::map<ClockIndex, Reading> earliest;
      for (const Row& row : batch.rows) {
        if (!check_row(chunk, row, batch)) {
          return {};
        }
        Reading& least = earliest.try_emplace(row.clock, row.reading).first->second;
        least = std::min(least, row.reading);
        note({&row, &batch}, demand.values, decoded);
      }
      // Readings of several clocks cannot be compared here.
      if (earliest.size() == 1 && floors.size() == 1 && earliest.begin()->first != no_clock &&
          earliest.begin()->first == floors.begin()->first) {
        expect(earliest >= floors, "a batch begins earlier than the one before");
      }
      floors = earliest.empty() ? floors : earliest;
    }
    for (const Problem& problem : found.problems()) {
      decoded.problems.push_back(to_string(problem));
    }
    return decoded;
  }

  bool check_row(const Chunk& chunk, const Row& row, const Batch& batch) {
    const auto covers = [&](const ReadingSpan& span) {
      return span.clock == row.clock &&
             (row.clock == no_clock || (span.first <= row.reading && row.reading <= span.last));
    };
    expect(
        std::ranges::any_of(chunk.spans, covers) || (row.clock == no_clock && chunk.spans.empty()),
        "a row lies outside the spans of its chunk");
    expect(is_clock(row.clock) || row.clock == no_clock, "a row's clock is not described");
    expect(row.stream < source_.description.streams.size(), "a row's stream is not described");
    expect(std::ranges::is_sorted(row.type->fields, {}, &Field::scope),
           "fields are not in the order of their scopes");
    return expect(row.first_slot + row.type->fields.size() <= batch.slots.size(),
                  "a row has fewer slots than fields");
  }

  void note(EventRef event, bool values, Decoded& decoded) {
    const Row& row = *event.row;
    decoded.heads.push_back(
        fmt::format("{} {} {} {}", row.type->name, row.stream, row.clock, ticks(row.reading)));
    decoded.field_counts.push_back(row.type->fields.size());
    if (values) {
      decoded.values.push_back(written_by([&](TextBuffer& out) {
        json_.append_context(out, event);
        json_.append_payload(out, event);
      }));
    }
  }

  const Source& source_;
  Diagnostics diagnostics_;
  JsonFields json_;
  std::set<std::string, std::less<>> breaches_;
};

}  // namespace

std::vector<std::string> breaches_of_contract(const Source& source) {
  return ContractCheck(source).run();
}

void fuzz_reader(std::string_view format, std::string_view bytes) {
  const Options options;
  Workers workers(1);
  Diagnostics diagnostics;
  ReadRequest request{.files = {InputFile::in_memory("input", std::string(bytes))},
                      .is_single_file = true,
                      .source_name = [](std::string_view path) { return std::string(path); },
                      .options = options,
                      .workers = workers,
                      .diagnostics = diagnostics};
  try {
    for (const std::unique_ptr<Source>& source : read_sources(request, format)) {
      for (const std::string& breach : breaches_of_contract(*source)) {
        fmt::print(stderr, "{}\n", breach);
        std::abort();
      }
    }
  } catch (const Error&) {
    return;  // A refusal is a right answer to arbitrary bytes.
  }
}

}  // namespace tracebraid::testing

/// libtraceevent 1.7 keeps a few bytes of each malformed description.
extern "C" const char* __lsan_default_suppressions() { return "leak:libtraceevent\n"; }
