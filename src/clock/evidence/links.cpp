#include "clock/evidence/links.hpp"

namespace tracebraid::clock {

Links::Links(const Catalog& catalog, std::shared_ptr<Spool> spool)
    : catalog_(&catalog), spool_(std::move(spool)), announcements_(catalog.nodes().size()) {
  for (std::uint32_t source = 0; source < catalog.sources().size(); ++source) {
    add_snapshots(source);
    for (const Exchange& exchange : catalog.sources()[source]->description.exchanges) {
      const std::optional<MemberId> from = catalog.member(source, exchange.sent.clock);
      const std::optional<MemberId> to = catalog.member(source, exchange.received.clock);
      if (from && to) {
        add(between(*from, *to, Link::Kind::messages), *from,
            {catalog[*from].nominal(exchange.sent.reading),
             catalog[*to].nominal(exchange.received.reading), 0, Direction::sent});
      }
    }
  }
}

// A snapshot links each of its clocks to the best of them, and not to all: more links would hold
// the same readings again.
void Links::add_snapshots(std::uint32_t source) {
  const Catalog& catalog = *catalog_;
  const SourceDescription& description = catalog.sources()[source]->description;
  struct Record {
    std::size_t snapshots = 0;
    Reading last{};
    bool steady = true;
  };
  std::vector<Record> records(description.clocks.size());
  for (const Snapshot& snapshot : description.snapshots) {
    for (const auto [clock, reading] : snapshot.readings) {
      if (clock < records.size()) {
        Record& record = records[clock];
        record = {record.snapshots + 1, reading, record.steady && reading >= record.last};
      }
    }
  }
  const auto merit = [&](const ClockReading& reading) {
    const Member& member = catalog[*catalog.member(source, reading.clock)];
    const Record& record = records[reading.clock];
    return std::tuple(member.node == catalog[*catalog.reference()].node, record.steady,
                      reading.clock == description.main_clock, record.snapshots,
                      member.clock.kind != Clock::Kind::kernel_coarse, ~reading.clock);
  };

  std::vector<ClockReading> readings;
  for (const Snapshot& snapshot : description.snapshots) {
    readings = snapshot.readings;
    std::erase_if(readings, [&](ClockReading reading) { return reading.clock >= records.size(); });
    if (readings.size() < 2) {
      continue;
    }
    const ClockReading best = std::ranges::max(readings, {}, merit);
    const MemberId to = *catalog.member(source, best.clock);
    for (const auto [clock, reading] : readings) {
      if (const MemberId from = *catalog.member(source, clock);
          catalog[from].node != catalog[to].node) {
        add(between(from, to, Link::Kind::snapshots), from,
            {catalog[from].nominal(reading), catalog[to].nominal(best.reading)});
      }
    }
  }
}

LinkId Links::between(MemberId from, MemberId to, Link::Kind kind) {
  const NodeId a = (*catalog_)[from].node;
  const NodeId b = (*catalog_)[to].node;
  const auto [entry, is_new] =
      ids_.try_emplace({std::min(a, b), std::max(a, b), kind}, static_cast<LinkId>(links_.size()));
  if (is_new) {
    links_.push_back({kind, from, to, Tape<Observation>(spool_), Tape<Observation>(spool_)});
  }
  return entry->second;
}

void Links::add(LinkId link, MemberId from, const Observation& observation, bool discard) {
  const bool same_way = (*catalog_)[from].node == (*catalog_)[links_[link].from].node;
  const Observation seen = same_way ? observation : observation.reversed();
  if (discard) {
    links_[link].discarded.push_back(seen);
    return;
  }
  links_[link].observations.push_back(seen);
  auto& [on_from, on_to] = links_[link].spans;
  on_from = {std::min(on_from.first, seen.from), std::max(on_from.last, seen.from)};
  on_to = {std::min(on_to.first, seen.to), std::max(on_to.last, seen.to)};
}

void Links::close(LinkId link, bool lost_before, bool lost_after) {
  Link& closed = links_[link];
  closed.observations.seal();
  closed.lost_before = closed.lost_before || lost_before;
  closed.lost_after = closed.lost_after || lost_after;
}

}  // namespace tracebraid::clock
