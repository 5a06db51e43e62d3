#include "formats/perfetto/read/rows/bare_rows.hpp"

namespace tracebraid::perfetto::reader {

[[gnu::always_inline]] inline void BareRows::add(Name name, std::uint32_t stream, RowTime time) {
  RecentClass& recent = recent_[std::bit_cast<std::uintptr_t>(name) * hash_multiplier >> 56U];
  Batch& batch = row_.batch();
  if (recent.name == name) [[likely]] {
    batch.rows.push_back({recent.type, time.reading, no_time, time.error, time.clock, stream, 0});
    return;
  }
  row_.begin(name);
  row_.finish(stream, time);
  recent = {name, batch.rows.back().type};
}

unsigned BareRows::add_track_event(const Walker& walker) {
  const Packet& packet = walker.packet();
  const TrackEvent& event = walker.track_event();
  const RowTime time = convert_(event.head.stamp, packet.position, event.head.no_route());
  add(event.head.name, packet.sequence->stream, time);
  if (event.duration) {
    add(event.head.name, packet.sequence->stream,
        {time.clock, Reading{ticks(time.reading) + *event.duration}, time.error});
  }
  for (ProtoReader in(event.head.details); in.next();) {
    if (in.tag() == tag::event::annotation && !is_message(in.bytes())) {
      return 1;
    }
  }
  return 0;
}

unsigned BareRows::add_bundle(const Walker& walker) {
  const Packet& packet = walker.packet();
  const FtraceBundle& bundle = walker.bundle();
  const auto add_at = [&](Name name, std::uint64_t time) __attribute__((always_inline)) {
    add(name, bundle.stream, convert_({time, bundle.clock}, packet.position, NoRoute::drop));
  };
  unsigned malformed = 0;
  for (const FtraceBundle::Entry& entry : bundle.events()) {
    const FtraceEvent event(entry.bytes());
    add_at(identify(event, *packet.recording, row_.names()).name, entry.time);
    malformed += event.malformed || !is_message(event.payload) ? 1 : 0;
  }
  for (const auto& [kind, times] :
       {std::pair(ftrace_kind::sched_switch, CompactColumn::switch_time),
        std::pair(ftrace_kind::sched_waking, CompactColumn::waking_time)}) {
    const Name name = &known_ftrace_layout(kind)->name;
    for (const std::uint64_t time : bundle.column(times)) {
      add_at(name, time);
    }
  }
  return malformed;
}

}  // namespace tracebraid::perfetto::reader
