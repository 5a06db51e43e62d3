#pragma once

#include <span>
#include <string>
#include <vector>

#include "formats/tables/layout.hpp"
#include "formats/tables/relation.hpp"
#include "model/braid.hpp"
#include "model/json.hpp"

namespace tracebraid::tables {

/// Turns events into columns. Not for sharing between threads.
class EventColumns {
public:
  explicit EventColumns(const Braid& braid);

  /// Adds a row for each event. Under a typed layout, their classes must be the layout's.
  void append(const Layout& layout, const Projection& projection, std::span<const EventRef> events,
              Block& block);

  /// As in `Scan`. The texts last as long as this does.
  void lend_labels() { lends_labels_ = true; }

private:
  template <typename Take>
  void for_each_label(Part part, std::span<const EventRef> events, Take take);
  void append_part(Part part, std::span<const EventRef> events, Column& column);
  void append_field(std::size_t place, std::span<const EventRef> events, Column& column) const;
  void find_slots(const Layout& layout, std::span<const EventRef> events);

  bool lends_labels_ = false;
  // In valid UTF-8.
  ClassCache<std::string> names_;
  std::vector<std::string> sources_;
  std::vector<std::vector<std::string>> streams_;  // By source.
  JsonFields json_;
  std::vector<const std::uint32_t*> slots_;  // By event: its row of `Layout::slots`.
};

/// For an event whose class the catalog's pass did not meet.
[[noreturn]] void refuse_changed_input();

}  // namespace tracebraid::tables
