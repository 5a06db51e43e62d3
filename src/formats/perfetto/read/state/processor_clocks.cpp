#include "formats/perfetto/read/state/processor_clocks.hpp"

#include <algorithm>
#include <numeric>

namespace tracebraid::perfetto::reader {
namespace {

constexpr std::size_t most_hops = 4;
constexpr std::uint64_t end_of_file = no_position - 1;

}  // namespace

ProcessorClocks::ProcessorClocks(const TraceIndex& index)
    : index_(index), nodes_(index.clocks.size()) {
  std::vector<std::uint32_t> joining(index.recordings.size());
  std::iota(joining.begin(), joining.end(), 0);
  const auto joins_at = [&](std::uint32_t recording) {
    return index.recordings[recording].first_timestamp;
  };
  std::ranges::sort(joining, {}, joins_at);

  auto link = index.links.begin();
  for (const std::uint32_t recording : joining) {
    for (; link != index.links.end() && link->position <= joins_at(recording); ++link) {
      add(*link);
    }
    if (joins_at(recording) != no_position) {
      join(recording);
    }
  }
  for (; link != index.links.end(); ++link) {
    add(*link);
  }
}

void ProcessorClocks::add(const ClockLink& link) {
  std::vector<ClockIndex> clocks;
  for (const ClockReading& reading : link.readings) {
    clocks.push_back(reading.clock);
  }
  const auto [entry, is_new] =
      series_by_clocks_.try_emplace(clocks, static_cast<std::uint32_t>(series_.size()));
  if (is_new) {
    series_.push_back({clocks, {}, std::vector<std::vector<std::int64_t>>(clocks.size())});
    for (std::uint32_t column = 0; column < clocks.size(); ++column) {
      nodes_[clocks[column]].columns.emplace_back(entry->second, column);
    }
    changes_.push_back(link.position);
  }

  Series& series = series_[entry->second];
  const auto reading_of = [&](std::size_t column) {
    return static_cast<std::int64_t>(link.readings[column].reading);
  };
  for (std::size_t column = 0; column < clocks.size() && !is_new; ++column) {
    if (reading_of(column) >= series.readings[column].back()) {
      continue;
    }
    if (clocks[column] == index_.trace_clock) {
      return;  // The snapshot is invalid.
    }
    if (Node& node = nodes_[clocks[column]]; node.stepped_back == no_position) {
      node.stepped_back = link.position;
      changes_.push_back(link.position);
    }
  }
  series.positions.push_back(link.position);
  for (std::size_t column = 0; column < clocks.size(); ++column) {
    series.readings[column].push_back(reading_of(column));
  }
}

void ProcessorClocks::equate(ClockIndex one, ClockIndex other, std::uint64_t position) {
  if (one != no_clock && other != no_clock && !route(one, other, position)) {
    add({position, {{one, Reading{}}, {other, Reading{}}}});
  }
}

/// What the trace processor assumes at a recording's first timestamp, where no evidence has tied
/// it to the trace clock yet.
void ProcessorClocks::join(std::uint32_t recording) {
  const Recording& own = index_.recordings[recording];
  const std::uint64_t position = own.first_timestamp;
  const std::uint32_t main_id = own.default_clock_id(position);
  const auto clock_of = [&](std::uint32_t owner, std::uint32_t id) {
    return index_.find_clock({owner, id});
  };
  if (own.first_of_machine != recording && !own.has_own_time) {
    for (std::uint32_t id = 1; id < clock_id::first_private; ++id) {
      if (id == main_id || own.first_snapshot > position) {
        equate(clock_of(recording, id), clock_of(own.first_of_machine, id), position);
      }
    }
  }

  const ClockKey trace = index_.clocks[index_.trace_clock].key;
  const ClockIndex main = clock_of(recording, main_id);
  if (trace.recording == recording || main == no_clock ||
      route(main, index_.trace_clock, position)) {
    return;
  }
  const ClockIndex own_wall = clock_of(recording, clock_id::realtime);
  const ClockIndex trace_wall = clock_of(trace.recording, clock_id::realtime);
  if (own_wall != no_clock && trace_wall != no_clock && route(main, own_wall, position) &&
      route(trace_wall, index_.trace_clock, position)) {
    equate(own_wall, trace_wall, position);
  } else if (const ClockIndex like = clock_of(recording, trace.id);
             like != no_clock && route(main, like, position)) {
    equate(like, index_.trace_clock, position);
  }
}

std::size_t ProcessorClocks::version_at(std::uint64_t position) const {
  return std::ranges::upper_bound(changes_, position) - changes_.begin();
}

/// Lowest clock id first. Where several series join two clocks, the trace processor picks one by a
/// hash; this puts the longest first.
std::vector<std::pair<ClockIndex, ProcessorClocks::Hop>> ProcessorClocks::neighbours(
    ClockIndex clock, std::uint64_t position) const {
  std::vector<std::pair<ClockIndex, Hop>> found;
  if (nodes_[clock].stepped_back <= position) {
    return found;
  }
  for (const auto& [number, from] : nodes_[clock].columns) {
    const Series& series = series_[number];
    for (std::uint32_t to = 0; to < series.clocks.size() && series.positions[0] <= position; ++to) {
      if (to != from) {
        found.emplace_back(series.clocks[to], Hop{number, from, to});
      }
    }
  }
  std::ranges::sort(found, {}, [&](const std::pair<ClockIndex, Hop>& step) {
    const ClockKey& key = index_.clocks[step.first].key;
    return std::tuple(key.id, key.sequence_id, key.recording,
                      ~series_[step.second.series].positions.size(), ~step.second.series);
  });
  return found;
}

ProcessorClocks::Route ProcessorClocks::route(ClockIndex from, ClockIndex to,
                                              std::uint64_t position) const {
  std::unordered_map<ClockIndex, std::vector<Hop>> reached{{from, {}}};
  std::vector<ClockIndex> queue{from};
  for (std::size_t next = 0; next < queue.size() && !reached.contains(to); ++next) {
    const std::vector<Hop> so_far = reached[queue[next]];
    if (so_far.size() == most_hops) {
      break;
    }
    for (const auto& [clock, hop] : neighbours(queue[next], position)) {
      if (const auto [entry, is_new] = reached.try_emplace(clock, so_far); is_new) {
        entry->second.push_back(hop);
        if (clock == to) {
          break;
        }
        queue.push_back(clock);
      }
    }
  }
  const auto found = reached.find(to);
  return found == reached.end() ? Route() : Route(std::move(found->second));
}

std::int64_t ProcessorClocks::follow(const std::vector<Hop>& hops, std::uint64_t reading,
                                     std::uint64_t position) const {
  for (const Hop& hop : hops) {
    const Series& series = series_[hop.series];
    const auto seen =
        std::ranges::upper_bound(series.positions, position) - series.positions.begin();
    const std::vector<std::int64_t>& from = series.readings[hop.from];
    const auto after =
        std::upper_bound(from.begin(), from.begin() + seen, static_cast<std::int64_t>(reading));
    const std::size_t snapshot = after == from.begin() ? 0 : after - from.begin() - 1;
    reading += static_cast<std::uint64_t>(series.readings[hop.to][snapshot]) -
               static_cast<std::uint64_t>(from[snapshot]);
  }
  return static_cast<std::int64_t>(reading);
}

std::optional<std::int64_t> StampConverter::convert_at(Stamp stamp, std::uint64_t position,
                                                       Routes& routes) const {
  CachedRoute& cached = routes[stamp.clock];
  if (const std::size_t version = processor_->version_at(position); cached.version != version) {
    cached = {version, processor_->route(stamp.clock, trace_clock_, position)};
  }
  return cached.route ? std::optional(processor_->follow(*cached.route, stamp.reading, position))
                      : std::nullopt;
}

RowTime StampConverter::convert(Stamp stamp, std::uint64_t position, NoRoute no_route) {
  std::optional<std::int64_t> time = convert_at(stamp, position, routes_);
  if (!time && no_route == NoRoute::retry_at_end) {
    time = convert_at(stamp, end_of_file, final_routes_);
  } else if (!time && no_route == NoRoute::keep_as_it_is) {
    time = static_cast<std::int64_t>(stamp.reading);
  }
  if (time && *time >= 0) {
    return {trace_clock_, Reading{static_cast<std::uint64_t>(*time)}, no_bound};
  }
  return {stamp.clock, Reading{stamp.reading}, no_bound};
}

}  // namespace tracebraid::perfetto::reader
