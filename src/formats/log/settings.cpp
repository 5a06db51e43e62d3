#include "formats/log/settings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "formats/log/described.hpp"

namespace tracebraid::log {
namespace {

template <typename T>
T expect(std::optional<T> value, std::string_view form) {
  if (!value) {
    throw UsageError(fmt::format("expected {}", form));
  }
  return *value;
}

Pattern line_pattern(std::string_view text) {
  Pattern pattern(text);
  if (!pattern.has_group(time_group)) {
    throw UsageError("the pattern must capture each entry's time, as (?P<time>...)");
  }
  return pattern;
}

Extraction extraction(std::string_view text) {
  const std::size_t equals = text.find('=');
  const std::string_view name = trim(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty() ||
      name.find_first_of(" ()\\") != std::string_view::npos || name.starts_with("tracebraid:")) {
    throw UsageError("expected an event's name and a pattern, such as rx=got request (?P<id>\\d+)");
  }
  return {std::string(name), Pattern(text.substr(equals + 1))};
}

int time_unit(std::string_view text) {
  return expect(unit_digits_of(lower_case(text)), "s, ms, us or ns");
}

int first_year_of(std::string_view text) {
  const auto day = expect(parse_day(fmt::format("{}-01-01", text)), "a year such as 2024");
  return static_cast<int>(std::chrono::year_month_day(day).year());
}

std::chrono::sys_days first_day_of(std::string_view text) {
  return expect(parse_day(std::string(text)), "a date such as 2024-06-19");
}

cctz::time_zone zone_of(std::string_view text) {
  return expect(parse_zone(std::string(text)),
                "UTC, an offset such as +01:00, a name such as Europe/Berlin, or local");
}

std::int64_t tick_of(std::string_view text) {
  const std::optional<std::int64_t> tick = parse_duration(text);
  return expect(tick > 0 ? tick : std::nullopt, "a duration such as 10ms");
}

template <auto Parse>
void check_with(std::string_view text) {
  static_cast<void>(Parse(text));
}

}  // namespace

Settings::Settings(const ReadRequest& request, const InputFile& file)
    : time_column(request.setting("time-column", file)),
      frequency(setting_for(request.options.frequencies, request.source_name(file.name()))) {
  const auto read = [&](std::string_view option, auto parse, auto& into) {
    if (const std::optional<std::string> text = request.setting(option, file)) {
      into = parse(*text);
    }
  };
  read("pattern", line_pattern, pattern);
  read("time-unit", time_unit, times.unit_digits);
  read("year", first_year_of, dates.year);
  read("date", first_day_of, dates.day);
  read("zone", zone_of, dates.zone);
  read("tick", tick_of, tick);
  times.format = request.setting("time-format", file).value_or("");
  times.counts_ticks = frequency && !times.unit_digits;
  for (const std::string& text : request.settings("extract", file)) {
    extractions.push_back(extraction(text));
  }
}

std::vector<FormatOption> log_options() {
  constexpr std::string_view group = "Logs";
  return {
      {{"pattern", "SOURCE=REGEX", group,
        "The form of an entry, with (?P<time>...) and any other fields"},
       check_with<line_pattern>},
      {{"time-column", "SOURCE=NAME", group,
        "Read CSV or JSON Lines, with the time in this column"}},
      {{"time-unit", "SOURCE=s|ms|us|ns", group, "The unit of a time that is a number"},
       check_with<time_unit>},
      {{"time-format", "SOURCE=FORMAT", group,
        "The spelling of a time, as in '%d/%m/%Y %H:%M:%S.%f'"}},
      {{"extract", "SOURCE=EVENT=REGEX", group,
        "Give this name, and the fields captured, to entries whose message fits"},
       check_with<extraction>},
      {{"year", "SOURCE=2024", group, "The year of the first entry, where dates have none"},
       check_with<first_year_of>},
      {{"date", "SOURCE=2024-06-19", group, "The date of the first entry, where times have none"},
       check_with<first_day_of>},
      {{"zone", "SOURCE=ZONE", group,
        "The zone of dates that state none: UTC, +01:00, Europe/Berlin"},
       check_with<zone_of>},
      {{"tick", "SOURCE=10ms", group, "The step of the log's clock, if its digits suggest a finer"},
       check_with<tick_of>},
  };
}

}  // namespace tracebraid::log
