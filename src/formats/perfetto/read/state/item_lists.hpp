#pragma once

#include <cstdint>
#include <vector>

#include "formats/perfetto/read/state/walker.hpp"

namespace tracebraid::perfetto::reader {

/// How a payload holds several items that stand alone, such as readings or network packets.
struct ItemList {
  enum class Times : std::uint8_t {
    of_packet,  ///< They all have the packet's.
    in_items,   ///< Each is a message with the field `time`.
    listed,     ///< The payload's field `time` has one value for each.
    offsets,    ///< The same, packed like the items, and counted from the packet's time.
  };

  std::uint32_t kind;
  std::uint32_t items;  ///< The repeated field.
  Times times;
  std::uint32_t time = 0;
  std::uint32_t clock_id = 0;  ///< 0 for the trace clock.
  std::uint64_t unit = 1;      ///< In nanoseconds.
  unsigned flag_bits = 0;      ///< The lowest bits of an offset, which are not part of it.
};

/// Null for a payload that is one whole.
[[nodiscard]] const ItemList* item_list_of(std::uint32_t kind);

/// The time of each item of the walker's packet.
[[nodiscard]] std::vector<Stamp> item_stamps(Walker& walker, const ItemList& list);

/// An application acquires or releases a wakelock.
struct AppWakelock {
  Stamp stamp;
  bool is_acquired = false;
  Name info = nullptr;   ///< Its AppWakelockInfo; null if that is lost.
  std::uint64_t id = 0;  ///< The same for both, even if the sequence's state was cleared between.
};

[[nodiscard]] std::vector<AppWakelock> app_wakelocks(Walker& walker);

}  // namespace tracebraid::perfetto::reader
