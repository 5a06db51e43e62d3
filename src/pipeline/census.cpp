#include "pipeline/census.hpp"

#include <algorithm>
#include <atomic>

#include "model/gap.hpp"

namespace tracebraid {
namespace {

void widen(std::optional<Time>& begin, std::optional<Time>& end, TimeSpan span) {
  if (span.first <= span.last) {
    begin = std::min(begin.value_or(end_of_time), span.first);
    end = std::max(end.value_or(no_time), span.last);
  }
}

void add_saturating(std::uint64_t& sum, std::uint64_t more) { sum += std::min(more, ~sum); }

/// What one lane has seen of one source.
struct Tally {
  ClassCache<std::uint64_t> by_class;
  std::vector<std::uint64_t> by_stream;
  std::uint64_t instructions = 0;
  Losses losses;
  TimeSpan span{end_of_time, no_time};

  void count(const Batch& batch) {
    instructions += batch.instructions;
    for (const Row& row : batch.rows) {
      if (is_gap(*row.type)) {
        count_gap(read_gap({&row, &batch}));
      } else if (!row.type->is_synthetic()) {
        ++by_class.get(*row.type, [](const EventClass&) { return std::uint64_t{0}; });
        by_stream.resize(std::max<std::size_t>(by_stream.size(), row.stream + 1));
        ++by_stream[row.stream];
        if (row.time != no_time) {
          span = {std::min(span.first, row.time), std::max(span.last, row.time)};
        }
      }
    }
  }

  void count_gap(const Gap& gap) {
    ++losses.gaps;
    add_saturating(losses.events, gap.lost_events);
    add_saturating(losses.packets, gap.lost_packets);
    add_saturating(losses.bytes, gap.lost_bytes);
  }

  void add_to(SourceSummary& summary) const {
    for (const auto& [type, count] : by_class.entries()) {
      summary.event_counts[type->name] += count;
      summary.totals.events += count;
    }
    for (std::size_t stream = 0; stream < by_stream.size(); ++stream) {
      summary.streams[stream].events += by_stream[stream];
    }
    summary.totals.instructions += instructions;
    summary.losses.gaps += losses.gaps;
    add_saturating(summary.losses.events, losses.events);
    add_saturating(summary.losses.packets, losses.packets);
    add_saturating(summary.losses.bytes, losses.bytes);
    widen(summary.begin, summary.end, span);
  }
};

SourceSummary describe(const SourceDescription& source) {
  SourceSummary summary{.name = source.name, .format = source.format, .version = source.version};
  for (const Trace& trace : source.traces) {
    summary.traces.push_back({trace.name, trace.environment});
  }
  for (const Stream& stream : source.streams) {
    summary.streams.push_back({.name = stream.name});
  }
  for (const Clock& clock : source.clocks) {
    const auto frequency =
        clock.unit == Clock::Unit::time ? std::optional(clock.frequency) : std::nullopt;
    summary.clocks.push_back({clock.name, frequency, clock.identity, clock.absolute});
  }
  return summary;
}

}  // namespace

Totals count_events(const Braid& braid) {
  std::atomic<std::uint64_t> events = 0;
  std::atomic<std::uint64_t> instructions = 0;
  braid.in_any_order(braid.selection().without_fields(),
                     [&](const Batch& batch, unsigned /*lane*/) {
                       events += std::ranges::count_if(
                           batch.rows, [](const Row& row) { return !row.type->is_synthetic(); });
                       instructions += batch.instructions;
                     });
  return {events, instructions};
}

Summary summarise(const Braid& braid) {
  std::vector<std::map<std::uint32_t, Tally>> lanes(braid.workers().size());
  braid.in_any_order(braid.selection().without_fields(), [&](const Batch& batch, unsigned lane) {
    lanes[lane][batch.source].count(batch);
  });

  Summary summary{.absolute = braid.alignment().absolute};
  for (std::uint32_t index = 0; index < braid.sources().size(); ++index) {
    if (!braid.selection().sources[index]) {
      continue;
    }
    const Source& source = *braid.sources()[index];
    SourceSummary& own = summary.sources.emplace_back(describe(source.description));
    for (const auto& lane : lanes) {
      if (const auto tally = lane.find(index); tally != lane.end()) {
        tally->second.add_to(own);
      }
    }
    own.tables = source.tables(braid.alignment().maps[index]);
    summary.totals.events += own.totals.events;
    summary.totals.instructions += own.totals.instructions;
    widen(summary.begin, summary.end, {own.begin.value_or(end_of_time), own.end.value_or(no_time)});
  }
  return summary;
}

}  // namespace tracebraid
