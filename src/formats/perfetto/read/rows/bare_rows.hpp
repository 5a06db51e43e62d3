#pragma once

#include <array>

#include "formats/perfetto/read/rows/event_rows.hpp"

namespace tracebraid::perfetto::reader {

/// Rows with a name, a stream and a time, for a pass that reads no field. They are the same events
/// in the same order as the full rows, and the same ones are found malformed.
class BareRows {
public:
  BareRows(RowBuilder& row, StampConverter& convert) : row_(row), convert_(convert) {}

  unsigned add_track_event(const Walker& walker);
  unsigned add_bundle(const Walker& walker);

private:
  struct RecentClass {
    Name name = nullptr;
    const EventClass* type = nullptr;
  };

  void add(Name name, std::uint32_t stream, RowTime time);

  RowBuilder& row_;
  StampConverter& convert_;
  std::array<RecentClass, 256> recent_;
};

}  // namespace tracebraid::perfetto::reader
