#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "formats/perfetto/read/state/trace_index.hpp"
#include "reader/row_builder.hpp"

// Perfetto's trace processor converts a time while it reads the file, so only the snapshots before
// the packet count. It takes the fewest hops to the trace clock, and each hop adds the offset of
// the last snapshot that is not after the reading. With snapshots {CUSTOM 3000, MONO 3200} and
// {MONO 1200, BOOT 5200}, CUSTOM 3503 is MONO 3703 and then BOOT 7703.
//
// Here the graph is built once, with the position from which each part of it exists.

namespace tracebraid::perfetto::reader {

class ProcessorClocks {
public:
  explicit ProcessorClocks(const TraceIndex& index);

  struct Hop {
    std::uint32_t series;
    std::uint32_t from;  ///< Columns of the series.
    std::uint32_t to;
  };
  using Route = std::optional<std::vector<Hop>>;

  /// Routes are the same for all positions with the same version.
  [[nodiscard]] std::size_t version_at(std::uint64_t position) const;
  [[nodiscard]] Route route(ClockIndex from, ClockIndex to, std::uint64_t position) const;
  [[nodiscard]] std::int64_t follow(const std::vector<Hop>& hops, std::uint64_t reading,
                                    std::uint64_t position) const;

private:
  /// The snapshots that have one list of clocks.
  struct Series {
    std::vector<ClockIndex> clocks;
    std::vector<std::uint64_t> positions;
    std::vector<std::vector<std::int64_t>> readings;  // By column.
  };
  struct Node {
    std::vector<std::pair<std::uint32_t, std::uint32_t>> columns;  // Its series, and where in it.
    std::uint64_t stepped_back = no_position;
  };

  void add(const ClockLink& link);
  void equate(ClockIndex one, ClockIndex other, std::uint64_t position);
  void join(std::uint32_t recording);
  [[nodiscard]] std::vector<std::pair<ClockIndex, Hop>> neighbours(ClockIndex clock,
                                                                   std::uint64_t position) const;

  const TraceIndex& index_;
  std::vector<Series> series_;
  std::map<std::vector<ClockIndex>, std::uint32_t> series_by_clocks_;
  std::vector<Node> nodes_;
  std::vector<std::uint64_t> changes_;
};

/// What the trace processor does with a time that has no route.
enum class NoRoute : std::uint8_t { drop, retry_at_end, keep_as_it_is };

/// Applies the clock model to stamps, for one thread.
class StampConverter {
public:
  /// With a null `processor`, stamps stay on their own clocks.
  StampConverter(const TraceIndex& index, const ProcessorClocks* processor)
      : trace_clock_(index.trace_clock), processor_(processor) {}

  [[nodiscard, gnu::always_inline]] RowTime operator()(const Stamp& stamp, std::uint64_t position,
                                                       NoRoute no_route) {
    if (processor_ == nullptr || stamp.clock == trace_clock_ || stamp.clock == no_clock) {
      return {stamp.clock, Reading{stamp.reading}, stamp.doubtful ? no_bound : 0};
    }
    return convert(stamp, position, no_route);
  }

private:
  struct CachedRoute {
    std::optional<std::size_t> version;
    ProcessorClocks::Route route;
  };
  using Routes = std::unordered_map<ClockIndex, CachedRoute>;

  RowTime convert(Stamp stamp, std::uint64_t position, NoRoute no_route);
  std::optional<std::int64_t> convert_at(Stamp stamp, std::uint64_t position, Routes& routes) const;

  ClockIndex trace_clock_;
  const ProcessorClocks* processor_;
  Routes routes_;
  Routes final_routes_;
};

}  // namespace tracebraid::perfetto::reader
