#include <fmt/core.h>

#include <map>
#include <set>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "clock/report/wording.hpp"

namespace tracebraid {
namespace clock {
namespace {

void add_entry(std::string& out, std::string_view name, std::string_view text) {
  out += fmt::format("  {:<9} {}\n", name, printable(text));
}

void add_evidence(std::string& out, const ClockReport::Link& link) {
  constexpr std::size_t shown = 5;
  for (const ClockReport::Latencies* way : {&link.sent, &link.received}) {
    if (way->percentiles.size() > 100) {
      add_entry(out, way == &link.sent ? "sent" : "received",
                fmt::format("{} messages, which took {} at least, {} typically and {} at most",
                            way->messages, format_duration(way->percentiles[0]),
                            format_duration(way->percentiles[50]),
                            format_duration(way->percentiles[100])));
    }
  }
  for (std::size_t i = 0; i < std::min(link.rejected.size(), shown); ++i) {
    add_entry(out, "rejected",
              fmt::format("at {}: {}", exact_seconds(link.rejected[i].time),
                          rejection_in_words(link.rejected[i])));
  }
  if (link.rejected.size() > shown) {
    add_entry(out, "rejected",
              fmt::format("{} more; see --html or --json", link.rejected_pairs - shown));
  }
}

/// One line for the clocks of one source, by the least sure of those that stamp its events.
std::string summary_of(std::span<const ClockReport::Clock> clocks) {
  const ClockReport::Clock& worst =
      *std::ranges::max_element(clocks, {}, [](const ClockReport::Clock& clock) {
        return std::tuple(clock.has_events, !clock.bound, clock.bound,
                          clock.evidence == Evidence::reference);
      });
  std::size_t changes = 0;
  for (const ClockReport::Clock& clock : clocks) {
    changes += clock.changes.size();
  }
  const auto stamping = std::ranges::count(clocks, true, &ClockReport::Clock::has_events);
  return fmt::format(
      "{}; {}{} {}{}", worst.bound ? bound_in_words(worst) : "no bound",
      stamping > 1 && worst.bound != 0 ? fmt::format("of {} clocks, ", stamping) : "", worst.label,
      how_placed(worst), changes == 0 ? "" : "; " + counted(changes, "change"));
}

std::string summaries_of(std::span<const ClockReport::Clock> clocks) {
  constexpr std::size_t widest_column = 24;
  std::size_t width = 0;
  for (const ClockReport::Clock& clock : clocks) {
    width = std::clamp(clock.source.size() + 1, width, widest_column);
  }
  std::string out;
  for (auto first = clocks.begin(); first != clocks.end();) {
    const auto end = std::find_if(first, clocks.end(), [&](const ClockReport::Clock& clock) {
      return clock.source != first->source;
    });
    out +=
        printable(fmt::format("{:<{}} {}", first->source + ":", width, summary_of({first, end}))) +
        "\n";
    first = end;
  }
  return out;
}

void add_clock(std::string& out, const ClockReport::Clock& clock, const ClockReport::Link* link) {
  constexpr std::size_t most_changes = 40;
  out += printable(fmt::format("{} {}.{}", clock.label, how_placed(clock),
                               clock.has_events ? "" : " It stamps no event.")) +
         "\n";
  if (clock.path.size() > 2) {
    add_entry(out, "path", join(clock.path, " -> "));
  }
  if (clock.evidence != Evidence::reference || clock.offset != 0) {
    add_entry(out, "offset", signed_duration(clock.offset));
  }
  if (clock.pairs != 0 || clock.drift_ppm != 0 || clock.measured_frequency) {
    add_entry(out, "drift", drift_in_words(clock));
  }
  if (!clock.assumption.empty()) {
    add_entry(out, "bound", bound_in_words(clock));
    add_entry(out, clock.bound || clock.pairs != 0 ? "assuming" : "because", clock.assumption);
  }
  for (const ClockReport::Change& change :
       std::span(clock.changes).first(std::min(clock.changes.size(), most_changes))) {
    add_entry(out, "change", clock.source + " " + change.text);
  }
  if (clock.changes.size() > most_changes) {
    add_entry(out, "change",
              fmt::format("{} more; see --html or --json", clock.changes.size() - most_changes));
  }
  if (link != nullptr) {
    add_evidence(out, *link);
  }
  for (const std::string& note : clock.notes) {
    add_entry(out, "note", note);
  }
}

/// The clocks that stamp events or lead to the reference in full, and the others by name.
void add_clocks(std::string& out, const ClockReport& report) {
  std::map<std::string_view, const ClockReport::Link*> links;
  for (const ClockReport::Link& link : report.links) {
    if (link.on_path) {
      links[link.from] = &link;
    }
  }
  std::set<std::string_view> needed{report.reference};
  for (const ClockReport::Clock& clock : report.clocks) {
    if (clock.has_events) {
      needed.insert(clock.path.begin(), clock.path.end());
    }
  }
  std::vector<std::string> idle;
  for (const ClockReport::Clock& clock : report.clocks) {
    if (needed.contains(clock.label) || clock.evidence == Evidence::matched_events) {
      add_clock(out += '\n', clock, links[clock.label]);
    } else {
      idle.push_back(clock.label);
    }
  }
  if (!idle.empty()) {
    out += printable(fmt::format("These stamp no event, and --json or --html has them: {}.",
                                 join(idle, ", ")))
               .insert(0, "\n") +
           "\n";
  }
}

}  // namespace
}  // namespace clock

std::string to_text(const ClockReport& report) {
  if (report.clocks.empty()) {
    return "No source has a clock.\n";
  }
  std::string out = fmt::format("{}\nThe timeline is {}, in nanoseconds from {}.\n",
                                clock::summaries_of(report.clocks), printable(report.reference),
                                report.absolute ? "the Unix epoch" : "that clock's zero");
  clock::add_clocks(out, report);
  for (const ClockReport::Link& link : report.links) {
    if (!link.on_path) {
      out += "\n" +
             printable(fmt::format(
                 "Between {} and {} there are also {}, on no clock's path.", link.from, link.to,
                 clock::pairs_in_words(link.evidence, link.pairs, link.rejected_pairs))) +
             "\n";
      clock::add_evidence(out, link);
      for (const std::string& note : link.notes) {
        clock::add_entry(out, "note", note);
      }
    }
  }
  out += report.rules.empty() ? "" : "\nRules:\n";
  for (const ClockReport::Rule& rule : report.rules) {
    out += fmt::format("  --match '{}'{}\n", printable(rule.text), clock::outcome_in_words(rule));
  }
  return out;
}

}  // namespace tracebraid
