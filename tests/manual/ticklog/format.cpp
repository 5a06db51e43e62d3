// The reader that docs/guides/writing-a-reader.md works through. The format is made up:
//
//   header, 12 bytes   "TICKLOG1", u32 ticks per second
//   record, 16 bytes   u16 0xA55A, u16 kind, u32 id, u64 ticks      (all little-endian)

#include "model/format.hpp"

#include <fmt/core.h>

#include <array>
#include <utility>

#include "model/gap.hpp"
#include "reader/file_window.hpp"
#include "reader/listed_source.hpp"
#include "reader/row_builder.hpp"
#include "reader/spans.hpp"

namespace tracebraid::ticklog {
namespace {

constexpr std::string_view magic = "TICKLOG1";
constexpr std::size_t header_bytes = 12;
constexpr std::size_t record_bytes = 16;
constexpr std::uint64_t chunk_bytes = 8192 * record_bytes;
constexpr std::uint16_t record_marker = 0xA55A;
constexpr std::array<std::string_view, 3> kind_names{"job_begin", "job_end", "alarm"};
constexpr ClockIndex only_clock = 0;
constexpr std::uint32_t only_stream = 0;

struct Record {
  std::string_view name;
  std::uint32_t id = 0;
  Reading reading{};
};

/// Nothing if the bytes are too few, or are no record.
std::optional<Record> parse_record(Bytes bytes) {
  if (bytes.size() < record_bytes || load_little<std::uint16_t>(bytes.data()) != record_marker) {
    return std::nullopt;
  }
  const auto kind = load_little<std::uint16_t>(&bytes[2]);
  if (kind >= kind_names.size()) {
    return std::nullopt;
  }
  return Record{kind_names[kind], load_little<std::uint32_t>(&bytes[4]),
                Reading{load_little<std::uint64_t>(&bytes[8])}};
}

class TicklogSource final : public ListedSource {
public:
  TicklogSource(InputFile file, std::string name) : file_(std::move(file)) {
    describe(std::move(name));
    scan();
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    walk(header_bytes, file_.size(),
         [&](std::uint64_t offset, const std::optional<Record>& record) {
           out(fmt::format("offset {}: {}\n", offset, record ? record->name : "damage"));
         });
  }

private:
  template <typename Visit>
  void walk(std::uint64_t begin, std::uint64_t end, Visit visit) const {
    FileWindow window(file_);
    for (std::uint64_t offset = begin; offset < end; offset += record_bytes) {
      visit(offset, parse_record(window.at(offset, record_bytes)));
    }
  }

  void describe(std::string name) {
    const std::string header = file_.read(0, header_bytes);
    const std::uint32_t rate =
        header.size() < header_bytes ? 0 : load_little<std::uint32_t>(&header[magic.size()]);
    if (rate == 0) {
      refuse({.file = file_.name(),
              .offset = magic.size(),
              .cause = "its header states no tick rate",
              .advice = "Copy the file again"});
    }
    description = {.name = std::move(name), .format = "ticklog", .version = "1"};
    description.traces.emplace_back();
    description.streams.push_back({.name = "events"});
    description.clocks.push_back({.name = "ticks", .frequency = rate});
    description.main_clock = only_clock;
  }

  void scan() {
    Reading latest{};
    for (std::uint64_t begin = header_bytes; begin < file_.size(); begin += chunk_bytes) {
      const std::uint64_t end = std::min(begin + chunk_bytes, file_.size());
      reading_before_.push_back(latest);
      Spans spans;
      walk(begin, end, [&](std::uint64_t /*offset*/, const std::optional<Record>& record) {
        latest = record ? record->reading : latest;
        spans.add(only_clock, latest);
      });
      list_chunk(end - begin, spans.take());
    }
  }

  void decode(const Chunk& chunk, const Demand& /*demand*/, Batch& batch,
              Diagnostics& diagnostics) const override {
    RowBuilder row(classes_, names_, batch);
    Reading latest = reading_before_[chunk.id];
    const std::uint64_t begin = header_bytes + chunk.id * chunk_bytes;
    walk(begin, begin + chunk.size, [&](std::uint64_t offset, const std::optional<Record>& record) {
      if (!record) {
        lose_record(offset, latest, batch, diagnostics);
        return;
      }
      latest = record->reading;
      row.begin(&row.name(record->name));
      row.field(row.name("id"), FieldType::unsigned_integer, record->id);
      row.finish(only_stream, {only_clock, latest});
    });
  }

  void lose_record(std::uint64_t offset, Reading at, Batch& batch, Diagnostics& diagnostics) const {
    const std::uint64_t size = std::min<std::uint64_t>(record_bytes, file_.size() - offset);
    diagnostics.report({.severity = Severity::damage,
                        .code = "ticklog.bad_record",
                        .file = file_.name(),
                        .offset = offset,
                        .lost_bytes = size,
                        .cause = "these bytes are no whole record",
                        .advice = "Copy the file again"});
    add_gap(batch, only_stream, only_clock, at,
            {.reason = "damaged record", .lost_events = 1, .lost_bytes = size});
  }

  /// The format names no threads or processes.
  void state(Batch& /*batch*/) const override {}

  InputFile file_;
  std::vector<Reading> reading_before_;  // For each chunk: where a gap at its start belongs.
  mutable NamePool names_;
  mutable ClassRegistry classes_;
};

Confidence score_file(const Probe& probe) {
  return probe.head.starts_with(magic) ? Confidence::signature : Confidence::none;
}

std::vector<std::unique_ptr<Source>> read_files(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (const InputFile& file : std::exchange(request.files, {})) {
    sources.push_back(std::make_unique<TicklogSource>(file, request.source_name(file.name())));
  }
  return sources;
}

}  // namespace

Format format() { return {.name = "ticklog", .score = score_file, .read = read_files}; }

}  // namespace tracebraid::ticklog
