#include "formats/tables/print_rows.hpp"

#include <algorithm>
#include <set>

#include "base/escape.hpp"
#include "base/text.hpp"

namespace tracebraid::tables {
namespace {

using duck::Cell;
using duck::CellKind;
using duck::TextColumn;
using duck::TextRows;

/// Has `append(cells)` add each row that is left to `text`, and writes that out.
template <typename Append>
void print_each(TextRows& rows, TextBuffer& text, const TextSink& out, Append append) {
  constexpr std::size_t flush_size = std::size_t{64} * 1024;
  for (std::vector<Cell> cells; rows.next(cells);) {
    append(cells);
    if ((text << '\n').size() >= flush_size) {
      out(view(text));
      text.clear();
    }
  }
  out(view(text));
}

void print_csv(TextRows& rows, const TextSink& out) {
  const std::vector<TextColumn>& columns = rows.columns();
  TextBuffer text;
  for (const TextColumn& column : columns) {
    append_csv_cell(text << (&column == columns.data() ? "" : ","), column.name);
  }
  print_each(rows, text << '\n', out, [&](const std::vector<Cell>& cells) {
    for (std::size_t index = 0; index < cells.size(); ++index) {
      text << (index == 0 ? "" : ",");
      const std::string_view cell = cells[index].value_or("");
      if (columns[index].kind == CellKind::number) {
        text << cell;
      } else if (cell.empty() && cells[index]) {
        text << "\"\"";  // Unlike NULL.
      } else {
        append_csv_cell(text, cell);
      }
    }
  });
}

/// A number, `true`, `false` or `null`. Those that JSON lacks become strings, as in `print`.
void append_json_word(TextBuffer& out, std::string_view word) {
  const bool is_negative = word.starts_with('-');
  const std::string_view magnitude = word.substr(is_negative ? 1 : 0, 2);
  if (magnitude == "na" || magnitude == "Na" || magnitude == "NA") {
    out << "\"NaN\"";
  } else if (magnitude == "in" || magnitude == "In" || magnitude == "IN") {
    out << (is_negative ? "\"-Infinity\"" : "\"Infinity\"");
  } else {
    out << word;
  }
}

/// What DuckDB accepts as JSON may span lines, and hold NaN or a comma before a closing bracket.
void append_strict_json(TextBuffer& out, std::string_view json) {
  constexpr std::string_view punctuation = "{}[]:, \t\r\n";
  for (std::size_t at = 0, end = 0; at < json.size(); at = end) {
    end = at + 1;
    if (json[at] == '"') {
      while (end < json.size() && json[end] != '"') {
        end += json[end] == '\\' ? 2 : 1;
      }
      out << json.substr(at, ++end - at);
    } else if (punctuation.find(json[at]) == std::string_view::npos) {
      end = std::min(json.find_first_of(punctuation, at), json.size());
      append_json_word(out, json.substr(at, end - at));
    } else if (json[at] > ' ') {
      const bool closes = json[at] == '}' || json[at] == ']';
      out.truncate(out.size() - (closes && out.back() == ',' ? 1 : 0));
      out << json[at];
    }
  }
}

void print_jsonl(TextRows& rows, const TextSink& out) {
  const std::vector<TextColumn>& columns = rows.columns();
  std::vector<std::string> keys;
  std::set<std::string> taken;
  for (const TextColumn& column : columns) {
    const std::string name = claim_name(column.name, "#", taken);
    TextBuffer key;
    append_json_string(key << (keys.empty() ? '{' : ','), name);
    keys.emplace_back(view(key << ':'));
  }
  TextBuffer text;
  print_each(rows, text, out, [&](const std::vector<Cell>& cells) {
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const std::string_view cell = cells[index].value_or("null");
      text << keys[index];
      switch (cells[index] ? columns[index].kind : CellKind::boolean) {
        case CellKind::text: append_json_string(text, cell); break;
        case CellKind::json: append_strict_json(text, cell); break;
        case CellKind::number:
        case CellKind::boolean: append_json_word(text, cell); break;
      }
    }
    text << '}';
  });
}

/// Columns are as wide as the first rows need, so that the rest can stream.
class AlignedTable {
public:
  using Line = std::vector<std::string>;

  explicit AlignedTable(const std::vector<TextColumn>& columns)
      : columns_(columns), widths_(columns.size()) {}

  static Line line_of(const std::vector<Cell>& cells) {
    Line line;
    for (const Cell& cell : cells) {
      line.push_back(printable(cell.value_or("NULL")));
    }
    return line;
  }

  void make_room_for(const Line& line) {
    constexpr std::size_t widest_column = 60;
    for (std::size_t index = 0; index < line.size(); ++index) {
      widths_[index] = std::clamp(width_of(line[index]), widths_[index], widest_column);
    }
  }

  [[nodiscard]] Line rule() const {
    Line dashes;
    for (const std::size_t width : widths_) {
      dashes.emplace_back(width, '-');
    }
    return dashes;
  }

  void append(TextBuffer& out, const Line& line) const {
    for (std::size_t index = 0; index < line.size(); ++index) {
      const std::string padding(widths_[index] - std::min(widths_[index], width_of(line[index])),
                                ' ');
      const bool is_last = index + 1 == line.size();
      if (columns_[index].kind == CellKind::number) {
        out << padding << line[index];
      } else {
        out << line[index] << (is_last ? "" : padding);
      }
      out << (is_last ? "" : "  ");
    }
  }

private:
  static std::size_t width_of(std::string_view text) {
    return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
  }

  const std::vector<TextColumn>& columns_;
  std::vector<std::size_t> widths_;
};

void print_table(TextRows& rows, const TextSink& out) {
  constexpr std::size_t measured_rows = 1000;
  constexpr std::size_t measured_bytes = std::size_t{4} << 20U;
  std::vector<Cell> cells;
  for (const TextColumn& column : rows.columns()) {
    cells.emplace_back(column.name);
  }
  AlignedTable table(rows.columns());
  std::vector<AlignedTable::Line> head;
  std::size_t held_bytes = 0;
  do {
    table.make_room_for(head.emplace_back(AlignedTable::line_of(cells)));
    for (const std::string& cell : head.back()) {
      held_bytes += cell.size();
    }
  } while (head.size() <= measured_rows && held_bytes < measured_bytes && rows.next(cells));
  head.insert(head.begin() + 1, table.rule());

  TextBuffer text;
  for (const AlignedTable::Line& line : head) {
    table.append(text, line);
    text << '\n';
  }
  print_each(rows, text, out,
             [&](const std::vector<Cell>& row) { table.append(text, AlignedTable::line_of(row)); });
}

/// The answer to EXPLAIN is a drawing, whose line ends must stay.
void print_plan(TextRows& rows, const TextSink& out) {
  TextBuffer text;
  print_each(rows, text, out, [&](const std::vector<Cell>& cells) {
    text << printable_lines(cells.back().value_or(""));
  });
}

}  // namespace

void print_rows(TextRows& rows, QueryFormat format, const TextSink& out) {
  if (format == QueryFormat::csv) {
    print_csv(rows, out);
  } else if (format == QueryFormat::jsonl) {
    print_jsonl(rows, out);
  } else if (rows.columns().size() == 2 && rows.columns().back().name == "explain_value") {
    print_plan(rows, out);
  } else {
    print_table(rows, out);
  }
}

}  // namespace tracebraid::tables
