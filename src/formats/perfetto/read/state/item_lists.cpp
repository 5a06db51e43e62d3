#include "formats/perfetto/read/state/item_lists.hpp"

#include <algorithm>

namespace tracebraid::perfetto::reader {
namespace {

using ItemTimes = ItemList::Times;

constexpr ItemList item_lists[] = {
    {payload::process_stats, 1, ItemTimes::of_packet},
    {payload::power_rails, 2, ItemTimes::in_items, 2, clock_id::boottime, 1'000'000},
    {payload::statsd_atoms, 1, ItemTimes::listed, 2},
    {payload::network_packets, 4, ItemTimes::offsets, 3},
    {payload::etw_events, 2, ItemTimes::in_items, 1},
    {payload::modem_events, 1, ItemTimes::listed, 2, clock_id::boottime},
    {.kind = payload::app_wakelocks,
     .items = 1,
     .times = ItemTimes::offsets,
     .time = 2,
     .flag_bits = 1},
};

}  // namespace

const ItemList* item_list_of(std::uint32_t kind) {
  const ItemList* found = std::ranges::find(item_lists, kind, &ItemList::kind);
  return found == std::end(item_lists) ? nullptr : found;
}

std::vector<Stamp> item_stamps(Walker& walker, const ItemList& list) {
  const Packet& packet = walker.packet();
  std::vector<Stamp> stamps;
  const auto add = [&](std::uint64_t time) {
    Stamp& stamp = stamps.emplace_back(packet.stamp);
    if (list.times == ItemTimes::offsets) {
      stamp.reading += time >> list.flag_bits;
    } else if (time != 0) {
      stamp = {
          time * list.unit,
          walker.clock(list.clock_id != 0 ? list.clock_id
                                          : packet.recording->default_clock_id(packet.position))};
    }
  };
  const bool is_listed = list.times == ItemTimes::listed || list.times == ItemTimes::offsets;
  for (ProtoReader in(packet.envelope->payload); in.next();) {
    if (is_listed && in.field() == list.time) {
      in.for_each_value(Wire::varint, add);
    } else if (!is_listed && in.tag() == bytes_tag(list.items)) {
      add(list.time == 0 ? 0 : value_in(in.bytes(), varint_tag(list.time)));
    }
  }
  return stamps;
}

std::vector<AppWakelock> app_wakelocks(Walker& walker) {
  const Packet& packet = walker.packet();
  const ItemList& list = *item_list_of(payload::app_wakelocks);
  const std::vector<std::uint64_t> ids = values_in(packet.envelope->payload, list.items);
  const std::vector<std::uint64_t> offsets = values_in(packet.envelope->payload, list.time);
  const std::vector<Stamp> stamps = item_stamps(walker, list);
  std::vector<AppWakelock> locks;
  for (std::size_t item = 0; item < std::min(ids.size(), stamps.size()); ++item) {
    AppWakelock lock{stamps[item], (offsets[item] & 1U) != 0,
                     packet.interned(Interned::app_wakelock, ids[item])};
    for (ProtoReader in(lock.info != nullptr ? *lock.info : std::string_view()); in.next();) {
      lock.id += in.tag() == interned_id ? 0 : std::hash<std::string_view>()(in.raw());
    }
    locks.push_back(lock);
  }
  return locks;
}

}  // namespace tracebraid::perfetto::reader
