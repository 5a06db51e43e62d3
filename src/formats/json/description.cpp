#include "formats/json/description.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/json/event_rows.hpp"
#include "formats/json/values.hpp"

namespace tracebraid::json {
namespace {

/// In bytes. Larger members hold data, such as stack frames, and no facts about the trace.
constexpr std::uint64_t largest_fact = std::uint64_t{1} << 20U;
/// In bytes. A member of no more is empty: "", [] or {}, with white space.
constexpr std::uint64_t largest_empty_member = 8;

/// The start of the years 2000 and 2100. No machine has been up for 30 years, so a time between the
/// two counts from the Unix epoch.
constexpr std::int64_t earliest_date = 946'684'800 * nanoseconds_per_second;
constexpr std::int64_t latest_date = 4'102'444'800 * nanoseconds_per_second;

void add_fact(Trace& trace, std::string key, const Value& value) {
  if (value.type == Value::Type::object || value.type == Value::Type::array) {
    return;
  }
  const auto number =
      value.type == Value::Type::number ? number_in<std::int64_t>(value.text) : std::nullopt;
  if (number) {
    trace.environment.emplace_back(std::move(key), *number);
  } else {
    trace.environment.emplace_back(std::move(key), text_of(value));
  }
}

/// The plain values at the top, and those in the objects in which tracers describe themselves.
Trace describe_trace(const TraceIndex& index) {
  Trace trace{.name = std::string(index.file.base_name())};
  for (const TopMember& member : index.outline.members) {
    if (member.value.size() > largest_fact || member.key == "systemTraceEvents") {
      continue;
    }
    const std::string text =
        index.file.read(member.value.begin, member.value.size()).append(padding);
    Parser in(text.data());
    Value value;
    const auto read_fact = [&](std::string key) {
      const bool is_whole = in.read(value) && in.position() <= &text[text.size() - padding.size()];
      if (is_whole) {
        add_fact(trace, std::move(key), value);
      }
      return is_whole;
    };
    if (member.key == "metadata" || member.key == "otherData" || member.key == "distributedInfo") {
      in.read_members([&](const Value& key) { return read_fact(text_of(key)); });
    } else {
      read_fact(member.key);
    }
  }
  return trace;
}

void report_unread_members(const TraceIndex& index, Diagnostics& diagnostics) {
  for (const TopMember& member : index.outline.members) {
    const bool is_kernel = member.key == "systemTraceEvents";
    if ((is_kernel || member.key == "samples") && member.value.size() > largest_empty_member) {
      diagnostics.report(
          {.code = "json.unread_member",
           .file = index.file.name(),
           .offset = member.value.begin,
           .cause = fmt::format("the events under \"{}\" are not read", member.key),
           .advice = is_kernel ? "Save them as an input of their own: jq -r .systemTraceEvents FILE"
                               : ""});
    }
  }
}

Clock describe_clock(const TraceIndex& index, const Trace& trace) {
  const bool is_monotonic = trace.setting("clock-domain") == "LINUX_CLOCK_MONOTONIC";
  const bool is_date =
      index.times.first >= earliest_date && index.times.last < latest_date && !index.times.empty();
  return {.name = is_date        ? "REALTIME"
                  : is_monotonic ? "MONOTONIC"
                                 : "ts",
          .precision = index.has_fractions ? 0U : 1000U,
          .offset_ticks = origin_of(index),
          .absolute = is_date,
          .kind = is_date || is_monotonic ? Clock::Kind::kernel : Clock::Kind::counter};
}

/// PyTorch counts its times from a date that it states.
void add_wall_clock(const TraceIndex& index, SourceDescription& description) {
  const auto base = number_in<std::int64_t>(description.traces[0].setting("baseTimeNanoseconds"));
  if (base >= earliest_date && base < latest_date && index.times.first >= 0 &&
      index.times.first < earliest_date) {
    description.clocks.push_back(
        {.name = "REALTIME", .absolute = true, .kind = Clock::Kind::kernel});
    // They are one clock, so two snapshots leave no doubt about any time between.
    for (const std::int64_t time : {index.times.first, index.times.last}) {
      const Reading reading = reading_of(index, time);
      description.snapshots.push_back({{{0, reading}, {1, Reading{*base + ticks(reading)}}}});
    }
  }
}

}  // namespace

SourceDescription describe(const TraceIndex& index, Diagnostics& diagnostics) {
  report_unread_members(index, diagnostics);
  SourceDescription description{.format = "json",
                                .version = index.outline.is_object ? "object" : "array",
                                .traces = {describe_trace(index)},
                                .streams = {{"events"}},
                                .main_clock = 0};
  description.clocks = {describe_clock(index, description.traces[0])};
  add_wall_clock(index, description);
  return description;
}

}  // namespace tracebraid::json
