#pragma once

#include <cstdint>
#include <vector>

#include "formats/perfetto/read/perfetto_source.hpp"
#include "formats/perfetto/write/layout.hpp"
#include "formats/perfetto/write/packet_sink.hpp"

// Perfetto input is not converted from events: its packets are passed on in their order, so all
// that tracebraid does not understand survives too. What changes is each time, wherever in a packet
// it is known to be; the clock snapshots, which go; and the ids that could collide.

namespace tracebraid::perfetto::relay {

/// Where the packets of one recording go.
struct Destination {
  std::uint32_t machine = 0;
  /// Not 0 where an earlier recording has the same machine. Its ids must then change.
  std::uint64_t salt = 0;
};

/// Passes one Perfetto source on.
class Relay {
public:
  /// Claims the machines, ids and times that it needs from `layout`, which it goes on reading.
  Relay(const Braid& braid, std::uint32_t source, Layout& layout);

  /// What `Layout::wall_offset` must be to keep this source's time of day; 0 if it has none.
  [[nodiscard]] std::uint64_t wall_offset() const;

  void write(PacketSink& sink) const;

  [[nodiscard]] const Braid& braid() const { return braid_; }
  /// Among the braid's sources.
  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] const reader::PerfettoSource& source() const { return source_; }
  [[nodiscard]] const reader::TraceIndex& index() const { return source_.index(); }
  [[nodiscard]] const ClockMap& map(ClockIndex clock) const { return *maps_[clock]; }
  [[nodiscard]] const Destination& destination(std::uint32_t recording) const {
    return destinations_[recording];
  }
  /// Of all packets of the chunk that have a time. Empty (first > last) if none has.
  [[nodiscard]] TimeSpan span_of(const reader::ChunkIndex& chunk) const;

private:
  void claim_machines(std::uint32_t source, Layout& layout);
  void keep_own_ids_clear(Layout& layout) const;
  [[nodiscard]] bool moves_times() const;
  void report_unknown_payloads() const;
  void report_doubtful_events() const;

  const Braid& braid_;
  std::uint32_t number_;
  const Layout& layout_;
  const reader::PerfettoSource& source_;
  std::span<const std::shared_ptr<const ClockMap>> maps_;
  std::vector<Destination> destinations_;
};

/// Takes stamps to the timeline, for one thread.
class Retimer {
public:
  explicit Retimer(const Relay& relay) : relay_(relay), convert_(relay.source().converter()) {}

  /// `no_time` for a stamp without a clock.
  [[nodiscard]] Time operator()(reader::Stamp stamp, std::uint64_t position,
                                reader::NoRoute no_route) {
    const RowTime time = convert_(stamp, position, no_route);
    return time.clock == no_clock ? no_time : relay_.map(time.clock).place_one(time.reading).time;
  }

private:
  const Relay& relay_;
  reader::StampConverter convert_;
};

}  // namespace tracebraid::perfetto::relay
