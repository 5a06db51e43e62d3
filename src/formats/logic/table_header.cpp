#include "formats/logic/table_header.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/units.hpp"
#include "reader/csv.hpp"
#include "reader/text_cursor.hpp"
#include "reader/text_lines.hpp"

namespace tracebraid::logic {
namespace {

using Column = TableHeader::Column;

Column column_of(std::string_view label) {
  struct Unit {
    std::string_view short_label;
    std::string_view long_label;
    int digits;
  };
  static constexpr std::array<Unit, 5> units{{{"time[s]", "seconds", 9},
                                              {"time[ms]", "milliseconds", 6},
                                              {"time[us]", "microseconds", 3},
                                              {"time[ns]", "nanoseconds", 0},
                                              {"time[ps]", "picoseconds", -3}}};
  std::string plain = lower_case(label);
  std::erase(plain, ' ');
  for (const Unit& unit : units) {
    if (plain == unit.short_label || plain == unit.long_label) {
      return {std::string(label), Column::Role::time, unit.digits};
    }
  }
  if (plain == "sample" || plain == "samples") {
    return {std::string(label), Column::Role::count};
  }
  const int base = plain.ends_with("[hex]") ? 16 : plain.ends_with("[bin]") ? 2 : 10;
  const bool names_base = base != 10 || plain.ends_with("[dec]");
  return {.name = std::string(trim(label.substr(0, names_base ? label.rfind('[') : label.size()))),
          .base = base};
}

void read_labels(std::string_view line, TableHeader& header) {
  header.separator = separator_of(line);
  header.columns.clear();
  CsvSplitter cells(header.separator);
  for (const std::string_view label : cells.split(line)) {
    header.columns.push_back(column_of(label));
  }
}

/// Its labels are units, names or absent, so the names come from a comment where there is one.
void read_sigrok_labels(std::string_view line, const std::vector<std::string_view>& channels,
                        TableHeader& header) {
  read_labels(line, header);
  std::vector<Column>& columns = header.columns;
  const bool is_row = is_decimal_digit(line[0]) || line[0] == '-';
  header.lines += is_row ? 0 : 1;
  if (is_row ? columns.size() > channels.size()
             : columns[0].role != Column::Role::signal || columns[0].name.starts_with("Time")) {
    columns[0].role = columns[0].role == Column::Role::time ? columns[0].role : Column::Role::count;
  }
  const std::size_t first = columns[0].role == Column::Role::signal ? 0 : 1;
  for (std::size_t i = first; i < columns.size(); ++i) {
    const std::size_t channel = i - first;
    const bool is_nameless = is_row || columns[i].name == "logic";
    columns[i] = {channel < channels.size() ? std::string(channels[channel])
                  : is_nameless             ? fmt::format("D{}", channel)
                                            : columns[i].name};
  }
}

}  // namespace

bool is_table_remark(std::string_view line) {
  return line.find_first_not_of(" \t,;|\"") == std::string_view::npos || line.starts_with("; ") ||
         line.starts_with("# ") || line.starts_with("META ") || line.starts_with("FRAME-");
}

std::optional<TableHeader> TableHeader::find(std::string_view head) {
  TableHeader header;
  std::vector<std::string_view> channels;
  for (const std::string_view line : lines_of(head)) {
    const std::string_view value = line.substr(std::min(line.find(": "), line.size() - 1) + 1);
    if (line.starts_with("; CSV") && line.find("libsigrok") != std::string_view::npos) {
      header.is_sigrok = true;
    } else if (line.starts_with("; Channels")) {
      channels = split(value, ',');
      std::erase(channels, "");
    } else if (line.starts_with("; Samplerate") || line.starts_with("META samplerate")) {
      header.sample_rate = parse_frequency(value);
    } else if (!is_table_remark(line)) {
      read_labels(line, header);
      header.is_sigrok |= std::ranges::count(header.columns, "logic", &Column::name) != 0;
      if (header.is_sigrok) {
        read_sigrok_labels(line, channels, header);
        return header;
      }
      if (header.columns.size() > 1 && header.columns[0].role != Column::Role::signal) {
        ++header.lines;
        return header;
      }
    }
    ++header.lines;
  }
  return std::nullopt;
}

}  // namespace tracebraid::logic
