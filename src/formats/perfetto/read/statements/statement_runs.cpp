#include "formats/perfetto/read/statements/statement_runs.hpp"

#include "model/gap.hpp"
#include "reader/spans.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// A run ends with the chunk that takes its batch past this.
constexpr std::size_t run_bytes = std::size_t{4} << 20U;

using StatementStates = std::map<std::uint32_t, StatementState>;

/// Tracks are described for the whole trace, and may be so after their first event.
void add_described_threads(const TraceIndex& index, Batch& batch) {
  for (const Recording& recording : index.recordings) {
    const statement::Position start{.stream = recording.any_stream};
    for (const auto& [uuid, track] : std::map(recording.tracks.begin(), recording.tracks.end())) {
      const std::string_view name = track.name != nullptr ? *track.name : std::string_view();
      if (track.tid) {
        statement::add(batch, start,
                       statement::Thread{track.pid.value_or(0), *track.tid, name, uuid});
      } else if (track.pid) {
        statement::add(batch, start, statement::Process{.pid = *track.pid, .name = name});
      }
    }
  }
}

/// The gap of damage is on no sequence's stream, so this one tells the model whose slices it cuts.
void add_loss_of_ends(const Walker& walker, StampConverter& convert, Batch& batch) {
  const Packet& packet = walker.packet();
  const TrackEvent::Head& head = walker.track_event().head;
  const RowTime time = convert(head.stamp, packet.position, head.no_route());
  // Statements come after the events of their time, and this must come before.
  const Reading before{std::max<std::uint64_t>(ticks(time.reading), 1) - 1};
  add_gap(batch, packet.sequence->stream, time.clock, before, {"ends of slices may be lost"});
}

void add_statements_of_chunk(const TraceIndex& index, std::size_t number, StatementStates& states,
                             StampConverter& convert, Batch& batch) {
  if (number == 0) {
    add_described_threads(index, batch);
  }
  const ChunkIndex& chunk = index.chunks[number];
  if (!chunk.has_statements && chunk.cut_slices.empty()) {
    return;
  }
  for (ChunkWalker walker(index, chunk, Walker::Bundles::skip); walker.next();) {
    if (const Packet& packet = walker.packet(); StatementWriter::concerns(*packet.envelope)) {
      StatementWriter(walker, states[packet.sequence->recording], convert, batch).add_all();
    } else if (!walker.cut_slices().empty()) {
      add_loss_of_ends(walker, convert, batch);
    }
  }
}

}  // namespace

std::vector<StatementRun> find_statement_runs(const TraceIndex& index,
                                              const StampConverter& convert) {
  std::vector<StatementRun> runs;
  StatementStates states;
  StampConverter converter = convert;
  for (std::size_t next = 0; next < index.chunks.size();) {
    StatementRun run{.first_chunk = next, .states = states};
    Batch batch;
    while (next < index.chunks.size() && batch.size_in_bytes() < run_bytes) {
      add_statements_of_chunk(index, next++, states, converter, batch);
    }
    Spans spans;
    for (const Row& row : batch.rows) {
      spans.add(row.clock, row.reading);
    }
    run.end_chunk = next;
    run.spans = spans.take();
    if (!run.spans.empty()) {
      runs.push_back(std::move(run));
    }
  }
  return runs;
}

void decode_statements(const TraceIndex& index, const StatementRun& run, StampConverter convert,
                       Batch& batch) {
  StatementStates states = run.states;
  for (std::size_t chunk = run.first_chunk; chunk < run.end_chunk; ++chunk) {
    add_statements_of_chunk(index, chunk, states, convert, batch);
  }
}

}  // namespace tracebraid::perfetto::reader
