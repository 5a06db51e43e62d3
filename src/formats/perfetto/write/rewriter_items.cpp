#include <algorithm>

#include "formats/perfetto/write/rewriter.hpp"

// A payload of several items is cut item by item, as each has a time or a lasting effect of its
// own.

namespace tracebraid::perfetto::relay {

using namespace reader;

Rewriter::Fate Rewriter::write_items(const ItemList& list) {
  std::vector<std::optional<Time>> times;
  std::optional<Time> first;
  for (const Stamp& stamp : item_stamps(walker_, list)) {
    const Time time = retime_(stamp, packet_.position, NoRoute::retry_at_end);
    const Item item{packet_.position, static_cast<std::uint32_t>(times.size())};
    if (times.emplace_back(time == no_time ? time : cut_.admit(item, time))) {
      first = std::min(*times.back(), first.value_or(end_of_time));
    }
  }
  if (times.empty() || packet_.lacks_state) {
    return write_sample();
  }
  if (!first || !cut_.wants(payload_name(list.kind))) {
    return Fate::dropped;
  }
  const bool follows_items =
      list.times == ItemList::Times::of_packet || list.times == ItemList::Times::offsets;
  time_ = follows_items ? *first : cut_.clamp(time_);

  std::size_t next_item = 0;
  std::size_t next_time = 0;
  out_.message(list.kind, [&] {
    for (ProtoReader in(packet_.envelope->payload); in.next();) {
      if (in.field() == list.items) {
        write_kept_items(in, list, times, next_item);
      } else if (in.field() == list.time && list.times != ItemList::Times::in_items) {
        write_kept_items(in, list, times, next_time);
      } else {
        write_edited(out_, in.raw(), packet_edits(list.kind), edit_value_);
      }
    }
  });
  return Fate::kept;
}

/// `in` is at one item or its time, or at a packed run of either. `next` counts them.
void Rewriter::write_kept_items(const ProtoReader& in, const ItemList& list,
                                std::span<const std::optional<Time>> times, std::size_t& next) {
  const auto take_time = [&] { return next < times.size() ? times[next++] : std::nullopt; };
  const bool is_item = in.field() == list.items;
  if (list.times == ItemList::Times::offsets) {
    const std::uint64_t flags = (std::uint64_t{1} << list.flag_bits) - 1;
    out_.message(in.field(), [&] {
      in.for_each_value(Wire::varint, [&](std::uint64_t value) {
        if (const std::optional<Time> time = take_time()) {
          const std::uint64_t offset = layout_.stamp(*time) - layout_.stamp(time_);
          out_.packed_item(is_item ? value : offset << list.flag_bits | (value & flags));
        }
      });
    });
  } else if (!is_item) {
    in.for_each_value(Wire::varint, [&](std::uint64_t /*reading*/) {
      if (const std::optional<Time> time = take_time()) {
        out_.number(in.field(), layout_.stamp(*time));
      }
    });
  } else if (in.wire() == Wire::bytes && take_time()) {
    write_edited(out_, in.raw(), packet_edits(list.kind), edit_value_);
  }
}

}  // namespace tracebraid::perfetto::relay
