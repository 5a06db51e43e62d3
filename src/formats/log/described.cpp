#include "formats/log/described.hpp"

#include <fmt/core.h>

#include <set>

#include "base/text.hpp"
#include "formats/log/json_lines.hpp"
#include "reader/csv.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::log {
namespace {

/// A title and notes may stand above a header, but not more than this.
constexpr std::size_t most_lines_above = 100;

Parsed with_time(std::string_view time, const TimeReader& times, Entry& entry) {
  if (times.read(time, entry.stamp)) {
    return Parsed::surely;
  }
  entry.message = time;
  return Parsed::bad_time;
}

struct CsvColumns {
  char separator = ',';
  std::vector<std::string> names;
  std::size_t time = 0;
};

std::optional<CsvColumns> columns_of(std::string_view line, const std::string& time_column) {
  CsvColumns columns{separator_of(line)};
  CsvSplitter splitter(columns.separator);
  std::optional<std::size_t> time;
  std::set<std::string> taken;
  for (const std::string_view cell : splitter.split(line)) {
    const std::size_t place = columns.names.size();
    if (!time && lower_case(cell) == lower_case(time_column)) {
      time = place;
    }
    columns.names.push_back(
        claim_name(cell.empty() ? fmt::format("column{}", place + 1) : cell, "_", taken));
  }
  columns.time = time.value_or(0);
  const bool is_json = line.find("\":") != std::string_view::npos;
  return time && !is_json ? std::optional(std::move(columns)) : std::nullopt;
}

Grammar csv_grammar(const CsvColumns& columns, TimeReader times, std::uint64_t header_bytes) {
  const char separator = columns.separator;
  times.point = CsvSplitter(separator).decimal_point();
  const auto make_parser = [=] {
    return [=, splitter = CsvSplitter(separator)](std::string_view row, Entry& entry) mutable {
      const std::vector<std::string_view>& cells = splitter.split(row);
      const auto is_filled = [](std::string_view cell) { return !cell.empty(); };
      const std::size_t known = std::min(cells.size(), columns.names.size());
      if (columns.time >= known || std::any_of(cells.begin() + known, cells.end(), is_filled)) {
        return Parsed::no;
      }
      for (std::size_t i = 0; i < known; ++i) {
        if (i != columns.time) {
          entry.take({columns.names[i], cells[i]});
        }
      }
      return with_time(cells[columns.time], times, entry);
    };
  };
  return {.name = "CSV",
          .make_parser = make_parser,
          .layout = Grammar::Layout::rows,
          .header_bytes = header_bytes,
          .is_unfinished = [=](std::string_view row) { return ends_in_quotes(row, separator); },
          .decimal_point = times.point};
}

Grammar json_grammar(const std::string& time_column, const TimeReader& times) {
  const auto make_parser = [=] {
    return [=, objects = JsonObjects()](std::string_view row, Entry& entry) mutable {
      std::optional<std::string_view> time;
      const bool is_object = objects.read(row, [&](const Value& value) {
        if (value.name == time_column) {
          time = value.text;
        } else {
          entry.take(value);
        }
      });
      return is_object && time ? with_time(*time, times, entry) : Parsed::no;
    };
  };
  return {.name = "JSON Lines", .make_parser = make_parser, .layout = Grammar::Layout::rows};
}

}  // namespace

Grammar pattern_grammar(const Pattern& pattern, const TimeReader& times) {
  const auto make_parser = [=] {
    return [=](std::string_view line, Entry& entry) {
      std::string_view time;
      entry.message = line;
      const bool occurs = pattern.search(line, [&](const Value& value) {
        if (value.name == time_group) {
          time = value.text;
        } else {
          entry.take(value);
        }
      });
      return occurs ? with_time(time, times, entry) : Parsed::no;
    };
  };
  return {.name = "by pattern", .make_parser = make_parser, .is_in_order = true};
}

std::optional<Grammar> column_grammar(const InputFile& file, const std::string& time_column,
                                      TimeReader times) {
  times.unit_digits = times.unit_digits ? times.unit_digits : unit_digits_in_name(time_column);
  const Grammar json = json_grammar(time_column, times);
  const LineParser parse_json = json.make_parser();
  LineReader lines(file, {0, file.size()}, InputFile::head_size);
  Line line;
  for (std::size_t i = 0; i < most_lines_above && lines.next(line); ++i) {
    if (Entry entry; parse_json(line.text, entry) != Parsed::no) {
      return json;
    }
    if (const std::optional<CsvColumns> columns = columns_of(line.text, time_column)) {
      return csv_grammar(*columns, times, line.offset + line.size);
    }
  }
  return std::nullopt;
}

}  // namespace tracebraid::log
