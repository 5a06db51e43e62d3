#include "formats/perfetto/read/rows/decode_chunk.hpp"

#include <algorithm>
#include <map>

#include "formats/perfetto/read/rows/bare_rows.hpp"
#include "model/gap.hpp"

namespace tracebraid::perfetto::reader {
namespace {

/// Losses have no time of their own. Each goes beside the nearest event of its stream, which may
/// not be decoded yet, so they wait here until the chunk is done.
class PendingGaps {
public:
  explicit PendingGaps(Batch& batch) : batch_(batch) {}

  void add(std::uint32_t stream, const Gap& gap) {
    gaps_.push_back({stream, batch_.rows.size(), gap});
  }

  void add_dropped_packets(std::uint32_t stream) {
    skipping_[stream] = gaps_.size();
    add(stream, {"the tracer dropped packets"});
  }

  void state_is_back(std::uint32_t stream) { skipping_.erase(stream); }

  /// All events that a stream loses until its state is back make one gap in each chunk.
  void add_skipped_event(std::uint32_t stream) {
    const auto [entry, is_new] = skipping_.try_emplace(stream, gaps_.size());
    if (is_new) {
      add(stream, {"lost sequence state"});
    }
    ++gaps_[entry->second].gap.lost_events;
  }

  /// `anchor` serves if the batch has no events.
  void flush(RowTime anchor) {
    const std::size_t events = batch_.rows.size();
    for (const Pending& pending : gaps_) {
      RowTime time = anchor;
      if (events != 0) {
        const Row& near = batch_.rows[nearest_row(pending, events)];
        time = {near.clock, near.reading};
      }
      add_gap(batch_, pending.stream, time.clock, time.reading, pending.gap);
    }
    move_into_place(events);
  }

private:
  struct Pending {
    std::uint32_t stream;
    std::size_t next_row;
    Gap gap;
  };

  /// A gap ends what was open before it, so it must precede the next event of the same time.
  void move_into_place(std::size_t events) {
    Row* rows = batch_.rows.begin();
    const std::vector<Row> gaps(rows + events, batch_.rows.end());
    for (std::size_t count = gaps.size(); count != 0; --count) {
      const std::size_t next_row = gaps_[count - 1].next_row;
      std::copy_backward(rows + next_row, rows + events, rows + events + count);
      rows[next_row + count - 1] = gaps[count - 1];
      events = next_row;
    }
  }

  [[nodiscard]] std::size_t nearest_row(const Pending& pending, std::size_t events) const {
    constexpr std::size_t reach = 1024;
    for (std::size_t distance = 0; distance < reach; ++distance) {
      for (const std::size_t row : {pending.next_row + distance, pending.next_row - 1 - distance}) {
        if (row < events && batch_.rows[row].stream == pending.stream) {
          return row;
        }
      }
    }
    return std::max<std::size_t>(pending.next_row, 1) - 1;
  }

  Batch& batch_;
  std::vector<Pending> gaps_;
  std::map<std::uint32_t, std::size_t> skipping_;
};

void add_gaps_of_packet(const Walker& walker, PendingGaps& gaps) {
  const Packet& packet = walker.packet();
  const std::uint32_t stream = packet.sequence->stream;
  if (packet.follows_loss) {
    gaps.add_dropped_packets(stream);
  }
  if (packet.envelope->clears_state) {
    gaps.state_is_back(stream);
  }
  const bool is_bundle = packet.envelope->kind == payload::ftrace;
  if (is_bundle && walker.bundle().lost_events) {
    gaps.add(walker.bundle().stream, {"the kernel's buffer overflowed"});
  }
  if (packet.is_malformed) {
    gaps.add(is_bundle ? walker.bundle().stream : stream, malformed_packet_gap);
  } else if (packet.envelope->kind == payload::track_event &&
             walker.track_event().head.status == TrackEvent::Status::lacks_state) {
    gaps.add_skipped_event(stream);
  }
}

}  // namespace

void decode_chunk(const TraceIndex& index, const ChunkIndex& chunk, const Demand& demand,
                  StampConverter convert, ClassRegistry& classes, Batch& batch,
                  Diagnostics& diagnostics) {
  RowBuilder row(classes, index.names, batch);
  TrackEventRows track_events(row, convert);
  FtraceRows ftrace(row, convert);
  BareRows bare(row, convert);
  PendingGaps gaps(batch);

  for (ChunkWalker walker(index, chunk); walker.next();) {
    add_gaps_of_packet(walker, gaps);
    unsigned malformed = 0;
    const std::uint32_t kind = walker.packet().envelope->kind;
    if (kind == payload::track_event &&
        walker.track_event().head.status == TrackEvent::Status::good) {
      malformed = demand.fields ? track_events.add(walker) : bare.add_track_event(walker);
    } else if (kind == payload::ftrace) {
      malformed = demand.fields ? ftrace.add(walker) : bare.add_bundle(walker);
    } else if (kind == payload::android_log) {
      malformed = add_log_rows(walker, row, convert);
    }
    if (malformed != 0) [[unlikely]] {
      diagnostics.report({.severity = Severity::damage,
                          .code = "perfetto.malformed_fields",
                          .file = index.files[chunk.file].name(),
                          .offset = walker.cursor().packet_offset().offset,
                          .cause = "an event's fields are malformed, and only some are read",
                          .count = malformed});
    }
  }
  if (chunk.loss) {
    gaps.add(chunk.loss_stream, {.reason = chunk.loss->cause, .lost_bytes = chunk.loss->bytes});
  }
  gaps.flush(convert(chunk.anchor, chunk.first_packet, NoRoute::retry_at_end));
}

}  // namespace tracebraid::perfetto::reader
