#include "model/format.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/json/description.hpp"
#include "formats/json/event_rows.hpp"
#include "formats/json/event_walker.hpp"
#include "model/gap.hpp"
#include "model/statement.hpp"
#include "reader/listed_source.hpp"

namespace tracebraid::json {
namespace {

using Step = EventWalker::Step;

class JsonSource final : public ListedSource {
public:
  JsonSource(TraceIndex index, Diagnostics& diagnostics) : index_(std::move(index)) {
    description = describe(index_, diagnostics);
    for (const ChunkIndex& chunk : index_.chunks) {
      std::vector<ReadingSpan> spans;
      if (chunk.has_untimed) {
        spans.emplace_back();
      }
      if (!chunk.times.empty()) {
        spans.push_back(
            {0, reading_of(index_, chunk.times.first), reading_of(index_, chunk.times.last)});
      }
      list_chunk(chunk.bytes.size(), std::move(spans));
    }
  }

  void dump(const TextSink& out, Diagnostics& /*diagnostics*/) const override {
    EventWalker walker(index_.file, {index_.outline.events_begin, index_.file.size()});
    for (Step step = walker.next(); step < Step::closed; step = walker.next()) {
      const TraceEvent::Usual& event = walker.event().usual;
      const std::string what =
          step != Step::object
              ? "damage"
              : fmt::format("ph {} ts {} name {}", event.ph.text, event.ts.text, event.name.text);
      out(fmt::format("offset {}: {} bytes, {}\n", walker.item().begin, walker.item().size(),
                      printable(what)));
    }
    for (const TopMember& member : index_.outline.members) {
      out(fmt::format("offset {}: {} bytes, member {}\n", member.value.begin, member.value.size(),
                      printable(member.key)));
    }
  }

private:
  void state(Batch& batch) const override {
    for (const auto& [owner, name] : index_.names) {
      if (owner.tid) {
        statement::add(batch, {}, statement::Thread{owner.pid, *owner.tid, name});
      } else {
        statement::add(batch, {}, statement::Process{.pid = owner.pid, .name = name});
      }
    }
  }

  void decode(const Chunk& listed, const Demand& demand, Batch& batch,
              Diagnostics& /*diagnostics*/) const override {
    const ChunkIndex& chunk = index_.chunks[listed.id];
    RowBuilder row(classes_, names_, batch);
    EventRows rows(index_, row, demand.values);
    EventWalker walker(index_.file, chunk.bytes);
    for (Step step = walker.next(); step < Step::closed; step = walker.next()) {
      if (step != Step::object) {
        mark_gap(chunk, step == Step::cut, walker.item().size(), batch);
      } else if (walker.event().phase() != 0 && walker.event().phase() != 'M') {
        rows.add(walker.event());
      }
    }
    if (index_.broken_end && &chunk == &index_.chunks.back()) {
      mark_gap(chunk, *index_.broken_end == 0, *index_.broken_end, batch);
    }
  }

  /// At the event before it in the file.
  void mark_gap(const ChunkIndex& chunk, bool is_cut, std::uint64_t bytes, Batch& batch) const {
    RowTime time;
    if (!batch.rows.empty()) {
      time = {batch.rows.back().clock, batch.rows.back().reading};
    } else if (!chunk.times.empty()) {
      time = {0, reading_of(index_, chunk.times.first)};
    }
    add_gap(batch, 0, time.clock, time.reading,
            {.reason = is_cut ? "truncated file" : "malformed event", .lost_bytes = bytes});
  }

  TraceIndex index_;
  mutable NamePool names_;
  mutable ClassRegistry classes_;
};

Confidence score_file(const Probe& probe) {
  const std::string_view text = trim(without_bom(probe.head));
  return (text.starts_with('{') || text.starts_with('[')) && read_opening(probe.file)
             ? Confidence::signature
             : Confidence::none;
}

std::vector<std::unique_ptr<Source>> read_files(ReadRequest& request) {
  std::vector<std::unique_ptr<Source>> sources;
  for (const InputFile& file : std::exchange(request.files, {})) {
    // If the user states the format, events are looked for even where the opening is lost.
    const std::optional<Outline> outline = read_opening(file);
    TraceIndex index =
        scan_trace(file, outline.value_or(Outline{}), request.workers, request.diagnostics);
    if (!outline && index.times.empty()) {
      request.files.push_back(file);
      continue;
    }
    sources.push_back(std::make_unique<JsonSource>(std::move(index), request.diagnostics));
    sources.back()->description.name = request.source_name(file.name());
  }
  return sources;
}

}  // namespace

Format format() { return {.name = "json", .score = score_file, .read = read_files}; }

}  // namespace tracebraid::json
