#include <fmt/core.h>

#include <concepts>

#include "base/escape.hpp"
#include "tracebraid/clocks.hpp"

namespace tracebraid {
namespace clock {
namespace {

/// Writes the parts of a report by their types.
class ReportJson {
public:
  TextBuffer out;

  void write(const ClockReport& report) {
    object("reference", report.reference, "absolute", report.absolute, "clocks", report.clocks,
           "rules", report.rules, "links", report.links);
  }

private:
  /// A ratio whose parts in a million matter.
  struct Exact {
    double value;
  };

  void write(const ClockReport::Clock& clock) {
    object("source", clock.source, "name", clock.name, "label", clock.label, "has_events",
           clock.has_events, "evidence", to_string(clock.evidence), "path", clock.path, "offset",
           clock.offset, "drift_ppm", clock.drift_ppm, "bound", clock.bound, "worst_bound",
           clock.worst_bound, "pairs", clock.pairs, "rejected_pairs", clock.rejected_pairs,
           "assumption", clock.assumption, "notes", clock.notes, "measured_frequency",
           clock.measured_frequency, "changes", clock.changes);
  }

  void write(const ClockReport::Change& change) {
    object("kind", to_string(change.kind), "begin", change.begin, "end", change.end, "size",
           change.size, "speed", Exact{change.speed}, "text", change.text);
  }

  void write(const ClockReport::Rule& rule) {
    object("text", rule.text, "automatic", rule.automatic, "pairs", rule.pairs, "rejected_pairs",
           rule.rejected_pairs, "unpaired_events", rule.unpaired_events);
  }

  void write(const ClockReport::Link& link) {
    object("from", link.from, "to", link.to, "evidence", to_string(link.evidence), "on_path",
           link.on_path, "pairs", link.pairs, "rejected_pairs", link.rejected_pairs, "assumption",
           link.assumption, "notes", link.notes, "sent", link.sent, "received", link.received,
           "rejected", link.rejected, "kept", link.kept, "samples", link.samples);
  }

  void write(const ClockReport::Latencies& latencies) {
    object("messages", latencies.messages, "percentiles", latencies.percentiles);
  }

  void write(const ClockReport::Observation& seen) {
    constexpr std::string_view kinds[] = {"sent", "received", "simultaneous"};
    object("kind", kinds[static_cast<std::size_t>(seen.kind)], "time", seen.time, "residual",
           seen.residual);
  }

  void write(const ClockReport::Sample& sample) {
    object("time", sample.time, "offset", sample.offset, "drift_ppm", sample.drift_ppm, "below",
           sample.below, "above", sample.above);
  }

  void write(std::string_view text) { append_json_string(out, text); }
  void write(double value) { out << fmt::format("{:.4f}", value); }
  void write(Exact ratio) { out << fmt::format("{:.9g}", ratio.value); }
  void write(std::integral auto value) { out << fmt::format("{}", value); }
  template <typename T>
  void write(const std::optional<T>& value) {
    out << (value ? std::to_string(*value) : "null");
  }

  template <typename Item>
  void write(const std::vector<Item>& items) {
    out << '[';
    for (const Item& item : items) {
      out << (&item == items.data() ? "" : ",");
      write(item);
    }
    out << ']';
  }

  /// Takes keys and values in turn.
  template <typename... Rest>
  void object(const Rest&... keys_and_values) {
    out << '{';
    members(keys_and_values...);
    out << '}';
  }

  template <typename Value, typename... Rest>
  void members(std::string_view key, const Value& value, const Rest&... rest) {
    out << '"' << key << "\":";
    write(value);
    if constexpr (sizeof...(rest) != 0) {
      out << ',';
      members(rest...);
    }
  }
};

}  // namespace
}  // namespace clock

std::string to_json(const ClockReport& report) {
  clock::ReportJson json;
  json.write(report);
  return std::string(view(json.out << '\n'));
}

}  // namespace tracebraid
