#pragma once

#include "formats/json/trace_event.hpp"
#include "formats/json/trace_index.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::json {

/// Readings cannot be negative, so they count from the file's earliest time if that is.
[[nodiscard]] inline std::int64_t origin_of(const TraceIndex& index) {
  return std::min<std::int64_t>(index.times.first, 0);
}
[[nodiscard]] inline Reading reading_of(const TraceIndex& index, std::int64_t time) {
  return Reading{static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(origin_of(index))};
}

/// Turns trace events into rows, with the context that Perfetto's track events have.
class EventRows {
public:
  /// Without `values`, the rows get their classes but no text.
  EventRows(const TraceIndex& index, RowBuilder& row, bool values);

  /// `event` has a phase, and is no metadata.
  void add(const TraceEvent& event);

private:
  struct Context {
    Name name = nullptr;
    std::int64_t pid = 0;
    std::int64_t tid = 0;
    Slot phase = 0;
    std::optional<Slot> category;
    std::optional<std::int64_t> thread_time;
    std::optional<std::int64_t> duration;
  };

  Name name_of(const TraceEvent& event);
  void begin_row(const Context& context, Slot type);
  void add_identity(const TraceEvent& event);
  void add_id(const std::string& name, const Value& id);
  void add_flows(const TraceEvent::Rare& event);
  void add_arguments(const TraceEvent& event);
  void add_argument(const std::string& name, const Value& value);
  Slot store(const Value& text);
  [[nodiscard]] Slot type_of(char phase) const;

  const TraceIndex& index_;
  RowBuilder& row_;
  bool values_;
  TextBuffer scratch_;
  Slot begin_;
  Slot end_;
  Slot instant_;
  Slot counter_;
};

}  // namespace tracebraid::json
