#include <fmt/core.h>

#include "base/escape.hpp"
#include "formats/perfetto/read/packets/snapshot.hpp"
#include "formats/perfetto/read/perfetto_source.hpp"
#include "formats/perfetto/read/scan/source_description.hpp"
#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {
namespace {

std::string dump_envelope(const Packet& packet, const TraceIndex& index) {
  const Envelope& envelope = *packet.envelope;
  std::string text =
      fmt::format("size={} sequence={}", envelope.bytes.size(), envelope.sequence_id);
  if (envelope.machine_id != 0) {
    text += fmt::format(" machine={}", envelope.machine_id);
  }
  if (packet.stamp.clock != no_clock) {
    text += fmt::format(" time={} clock={}", packet.stamp.reading,
                        clock_name(index.clocks[packet.stamp.clock].key.id));
  }
  const std::pair<bool, std::string_view> flags[] = {
      {envelope.follows_dropped_packet, " previous_packet_dropped"},
      {envelope.clears_state, " state_cleared"},
      {packet.lacks_state, " lacks_state"},
      {envelope.has_defaults, " defaults"},
      {envelope.has_interned_data, " interned_data"}};
  for (const auto& [is_set, name] : flags) {
    text += is_set ? name : "";
  }
  return text;
}

std::string dump_payload(const Walker& walker) {
  constexpr std::string_view type_names[] = {"instant", "begin", "end", "counter"};
  const Packet& packet = walker.packet();
  const std::string_view bytes = packet.envelope->payload;
  std::string text;
  switch (packet.envelope->kind) {
    case payload::track_event:
      if (const TrackEvent::Head& head = walker.track_event().head; head.name != nullptr) {
        text = fmt::format(" type={} track={} name={}",
                           type_names[static_cast<std::size_t>(head.type)], head.track, *head.name);
      }
      break;
    case payload::ftrace: {
      const FtraceBundle& bundle = walker.bundle();
      text = fmt::format(" cpu={} events={} compact_switches={} compact_wakings={}{}", bundle.cpu,
                         bundle.events().size(), bundle.switches(), bundle.wakings(),
                         bundle.lost_events ? " lost_events" : "");
      break;
    }
    case payload::clock_snapshot:
      for (const SnapshotEntry& entry : snapshot_entries(bytes)) {
        text += fmt::format(" {}={}", clock_name(entry.id), entry.reading);
      }
      break;
    case payload::track_descriptor:
      text = fmt::format(" track={}", value_in(bytes, tag::track::uuid));
      break;
    default: break;
  }
  return text;
}

}  // namespace

/// The place of a packet inside a compressed one is shown as OFFSET+INNER.
void PerfettoSource::dump(const TextSink& out, Diagnostics& /*diagnostics*/) const {
  const ChunkIndex* previous = nullptr;
  for (const ChunkIndex& chunk : index_->chunks) {
    if (previous == nullptr || previous->file != chunk.file) {
      const InputFile& file = index_->files[chunk.file];
      out(fmt::format("{}: Perfetto trace, {} bytes\n", printable(file.name()), file.size()));
    }
    previous = &chunk;
    for (ChunkWalker walker(*index_, chunk); walker.next();) {
      const PacketOffset at = walker.cursor().packet_offset();
      const std::string inner = walker.cursor().is_inflated() ? fmt::format("+{}", at.inner) : "";
      out(fmt::format("offset {}{}: {} {}{}\n", at.offset, inner,
                      payload_name(walker.packet().envelope->kind),
                      dump_envelope(walker.packet(), *index_), printable(dump_payload(walker))));
    }
    if (chunk.loss) {
      out(fmt::format("offset {}: {} bytes skipped: {}\n", chunk.loss->offset, chunk.loss->bytes,
                      chunk.loss->cause));
    }
  }
}

}  // namespace tracebraid::perfetto::reader
