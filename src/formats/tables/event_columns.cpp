#include "formats/tables/event_columns.hpp"

#include "base/escape.hpp"

namespace tracebraid::tables {

EventColumns::EventColumns(const Braid& braid) {
  for (const auto& source : braid.sources()) {
    sources_.push_back(valid_utf8(source->description.name));
    std::vector<std::string>& streams = streams_.emplace_back();
    for (const Stream& stream : source->description.streams) {
      streams.push_back(valid_utf8(stream.name));
    }
  }
}

template <typename Take>
void EventColumns::for_each_label(Part part, std::span<const EventRef> events, Take take) {
  const auto name_of = [](const EventClass& type) { return valid_utf8(type.name); };
  for (const EventRef event : events) {
    take(part == Part::name     ? names_.get(event.type(), name_of)
         : part == Part::stream ? streams_[event.batch->source][event.row->stream]
                                : sources_[event.batch->source]);
  }
}

void EventColumns::append(const Layout& layout, const Projection& projection,
                          std::span<const EventRef> events, Block& block) {
  if (!layout.slots.empty()) {
    find_slots(layout, events);
  }
  for (std::size_t index = 0; index < projection.size(); ++index) {
    const Part part = layout.parts[projection[index]];
    if (lends_labels_ && layout.columns[projection[index]].is_label) {
      block.labels.resize(projection.size());
      std::vector<const std::string*>& labels = block.labels[index];
      labels.resize(block.rows + events.size());
      for_each_label(part, events,
                     [next = labels.data() + block.rows](const std::string& label) mutable {
                       *next++ = &label;
                     });
      continue;
    }
    block.columns[index].reserve(events.size());
    if (part == Part::field) {
      append_field(projection[index], events, block.columns[index]);
    } else {
      append_part(part, events, block.columns[index]);
    }
  }
  block.rows += events.size();
}

void EventColumns::append_part(Part part, std::span<const EventRef> events, Column& column) {
  const auto each = [&](auto add) {
    for (const EventRef event : events) {
      add(event);
    }
  };
  switch (part) {
    case Part::time:
      return each([&](EventRef event) { column.add_unless(no_time, event.row->time); });
    case Part::error:
      return each([&](EventRef event) { column.add_unless(no_bound, event.row->error); });
    case Part::source:
    case Part::stream:
    case Part::name:
      return for_each_label(part, events,
                            [&](const std::string& label) { column.add_bytes(label); });
    case Part::payload:
      return each([&](EventRef event) {
        json_.append_payload(column.values, event);
        column.end_string();
      });
    case Part::context:
      return each([&](EventRef event) {
        json_.append_context(column.values, event);
        column.end_string();
      });
    case Part::field: break;
  }
}

void EventColumns::append_field(std::size_t place, std::span<const EventRef> events,
                                Column& column) const {
  const bool stores_slots = column.stores_slots();
  for (std::size_t index = 0; index < events.size(); ++index) {
    const std::uint32_t slot = slots_[index][place];
    if (slot == Layout::no_slot && stores_slots) {  // The usual cell under a glob.
      column.mark_null();
      column.add_number(Slot{0});
    } else if (slot == Layout::no_slot) {
      column.add_null();
    } else {
      column.add_value(events[index].field(slot));
    }
  }
}

void EventColumns::find_slots(const Layout& layout, std::span<const EventRef> events) {
  slots_.clear();
  for (const EventRef event : events) {
    const auto found = layout.slots.find(&event.type());
    if (found == layout.slots.end()) {
      refuse_changed_input();
    }
    slots_.push_back(found->second.data());
  }
}

void refuse_changed_input() {
  throw Error("an input changed while it was being read. Copy it, or stop the tracer first");
}

}  // namespace tracebraid::tables
