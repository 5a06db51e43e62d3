#include "formats/perfetto/write/write_trace.hpp"

#include <fmt/core.h>

#include "analysis/explain/episodes.hpp"
#include "formats/perfetto/events/path_tracks.hpp"
#include "formats/perfetto/events/write_events.hpp"
#include "formats/perfetto/read/packets/schema.hpp"
#include "formats/perfetto/write/layout.hpp"
#include "formats/perfetto/write/packet_sink.hpp"
#include "formats/perfetto/write/proto_writer.hpp"
#include "formats/perfetto/write/relay.hpp"

namespace tracebraid::perfetto {
namespace {

/// Every machine gets the same snapshot, in which all clocks agree, and then its name. With any
/// other head, the trace processor lets a machine's first snapshot move the other machines.
void write_head(const Layout& layout, PacketSink& sink) {
  namespace clock_id = reader::clock_id;
  namespace tag = reader::tag;
  using reader::field_of;

  TextBuffer packets;
  ProtoWriter out(packets);
  const auto packet = [&](const Machine& machine, std::uint32_t payload, const auto& fill) {
    out.message(1, [&] {
      out.number(field_of(tag::packet::sequence_id), layout.own_sequence);
      if (machine.id != 0) {
        out.number(field_of(tag::packet::machine_id), machine.id);
      }
      out.message(payload, fill);
    });
  };
  for (const Machine& machine : layout.machines) {
    packet(machine, reader::payload::clock_snapshot, [&] {
      for (const std::uint32_t clock :
           {clock_id::boottime, clock_id::monotonic, clock_id::monotonic_coarse,
            clock_id::monotonic_raw, clock_id::realtime}) {
        out.message(field_of(tag::snapshot::clock), [&] {
          out.number(field_of(tag::snapshot::clock_id), clock);
          out.number(field_of(tag::snapshot::reading),
                     clock == clock_id::realtime ? layout.wall_offset : 0);
        });
      }
      out.number(field_of(tag::snapshot::primary_clock), clock_id::boottime);
    });
  }
  for (const Machine& machine : layout.machines) {
    constexpr std::uint32_t machine_name = 17;
    packet(machine, reader::payload::system_info, [&] { out.bytes(machine_name, machine.name); });
  }
  sink.write(view(packets));
}

}  // namespace

void write_trace(const Braid& braid, const PendingOutput& output, const MergeOptions& options) {
  Layout layout(braid);
  std::deque<relay::Relay> relays;
  for (std::uint32_t source = 0; source < braid.sources().size(); ++source) {
    if (braid.selection().sources[source] && is_perfetto(*braid.sources()[source])) {
      relays.emplace_back(braid, source, layout);
    }
  }
  if (!relays.empty() && !braid.alignment().absolute) {
    layout.wall_offset = relays.front().wall_offset();
  }
  if (layout.shift != 0) {
    braid.diagnostics().report(
        {.severity = Severity::note,
         .code = "perfetto.shifted",
         .cause =
             fmt::format("Perfetto has no negative times, so all times in the output are {} ns "
                         "later than on the timeline",
                         layout.shift),
         .advice =
             "To avoid it, give --reference a source or a SOURCE/CLOCK whose times begin earlier"});
  }

  PacketSink sink(output, options.compress, braid.workers());
  write_head(layout, sink);
  if (const EpisodeOptions& episodes = braid.options().episodes; !episodes.empty()) {
    write_path_tracks(*analysis::find_paths(braid, episodes), braid.selection().window.last, layout,
                      sink);
  }
  for (const relay::Relay& source : relays) {
    source.write(sink);
  }
  write_events(braid, layout, sink);
  sink.close();
}

}  // namespace tracebraid::perfetto
