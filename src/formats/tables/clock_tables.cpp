#include "formats/tables/clock_tables.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace tracebraid::tables {
namespace {

struct PlacedEnd {
  std::string_view source;
  std::string_view stream;
  std::string_view name;
  Placement at;
};

struct PlacedMessage {
  const AppliedRule* rule = nullptr;
  PlacedEnd from;
  PlacedEnd to;
  std::int64_t latency_error = no_bound;
};

PlacedEnd placed_end(const Braid& braid, const MessageEnd& end) {
  const SourceDescription& source = braid.sources()[end.source]->description;
  return {source.name, source.streams[end.stream].name, end.type->name,
          braid.alignment().place(end)};
}

void add_if_it_fits(Column& column, Int128 value) {
  const bool fits = value == static_cast<std::int64_t>(value);
  fits ? column.add_number(static_cast<std::int64_t>(value)) : column.add_null();
}

void add_latency(Column& column, const PlacedMessage& message) {
  add_if_it_fits(column, Int128{message.to.at.time} - message.from.at.time);
}

std::vector<RecordColumn<PlacedMessage>> message_columns() {
  using enum Storage;
  using M = const PlacedMessage&;
  return {
      {"from_ts", int64, [](Column& c, M m) { c.add_number(m.from.at.time); }},
      {"from_err", int64, [](Column& c, M m) { c.add_unless(no_bound, m.from.at.error); }},
      {"from_source", text, [](Column& c, M m) { c.add_text(m.from.source); }},
      {"from_stream", text, [](Column& c, M m) { c.add_text(m.from.stream); }},
      {"from_name", text, [](Column& c, M m) { c.add_text(m.from.name); }},
      {"to_ts", int64, [](Column& c, M m) { c.add_number(m.to.at.time); }},
      {"to_err", int64, [](Column& c, M m) { c.add_unless(no_bound, m.to.at.error); }},
      {"to_source", text, [](Column& c, M m) { c.add_text(m.to.source); }},
      {"to_stream", text, [](Column& c, M m) { c.add_text(m.to.stream); }},
      {"to_name", text, [](Column& c, M m) { c.add_text(m.to.name); }},
      {"latency", int64, add_latency},
      {"latency_err", int64, [](Column& c, M m) { c.add_unless(no_bound, m.latency_error); }},
      {"rule", text, [](Column& c, M m) { c.add_text(m.rule->text); }},
      {"simultaneous", boolean, [](Column& c, M m) { c.add_number(m.rule->simultaneous); }},
  };
}

std::vector<RecordColumn<ClockReport::Clock>> clock_columns() {
  using enum Storage;
  using K = const ClockReport::Clock&;
  return {
      {"source", text, [](Column& c, K k) { c.add_text(k.source); }},
      {"name", text, [](Column& c, K k) { c.add_text(k.name); }},
      {"label", text, [](Column& c, K k) { c.add_text(k.label); }},
      {"has_events", boolean, [](Column& c, K k) { c.add_number(k.has_events); }},
      {"evidence", text, [](Column& c, K k) { c.add_text(to_string(k.evidence)); }},
      {"path", text, [](Column& c, K k) { c.add_text(join(k.path, " -> ")); }},
      {"offset_ns", int64, [](Column& c, K k) { c.add_number(k.offset); }},
      {"drift_ppm", float64, [](Column& c, K k) { c.add_number(k.drift_ppm); }},
      {"bound", int64, [](Column& c, K k) { c.add_optional(k.bound); }},
      {"worst_bound", int64, [](Column& c, K k) { c.add_optional(k.worst_bound); }},
      {"pairs", int64, [](Column& c, K k) { c.add_number(k.pairs); }},
      {"rejected_pairs", int64, [](Column& c, K k) { c.add_number(k.rejected_pairs); }},
      {"assumption", text, [](Column& c, K k) { c.add_text(k.assumption); }},
      {"measured_frequency", float64, [](Column& c, K k) { c.add_optional(k.measured_frequency); }},
  };
}

}  // namespace

Relation messages_table(const Braid& braid, const Selection& selection) {
  return record_relation<PlacedMessage>(message_columns(), [&braid, selection] {
    const Alignment& alignment = braid.alignment();
    return [&braid, &alignment, selection, next = alignment.messages.begin(),
            placed = PlacedMessage{}]() mutable -> const PlacedMessage* {
      for (; next != alignment.messages.end(); ++next) {
        const Message message = *next;
        const PlacedEnd from = placed_end(braid, message.from);
        if (selection.sources[message.from.source] && selection.window.contains(from.at.time) &&
            selection.wants(from.name)) {
          const PlacedEnd to = placed_end(braid, message.to);
          placed = {&alignment.rules[message.rule], from, to,
                    alignment.error_between({message.from.source, message.from.clock, from.at},
                                            {message.to.source, message.to.clock, to.at})};
          ++next;
          return &placed;
        }
      }
      return nullptr;
    };
  });
}

Relation clocks_table(const ClockReport& report) {
  return record_relation<ClockReport::Clock>(clock_columns(), [&report] {
    return [&report, next = std::size_t{0}]() mutable {
      return next < report.clocks.size() ? &report.clocks[next++] : nullptr;
    };
  });
}

}  // namespace tracebraid::tables
