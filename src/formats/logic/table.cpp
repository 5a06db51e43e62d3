// An analyser's CSV file: a row for each sample, or for each instant at which a signal changed.

#include <fmt/core.h>

#include <numeric>

#include "base/text.hpp"
#include "formats/logic/recording.hpp"
#include "formats/logic/table_header.hpp"
#include "reader/csv.hpp"
#include "reader/numbers.hpp"
#include "reader/text_lines.hpp"
#include "reader/text_time.hpp"

namespace tracebraid::logic {
namespace {

using Role = TableHeader::Column::Role;

/// Saleae states no sample rate, so the step that all times share stands in for it. Past this many
/// nanoseconds that is more likely the signal's own period.
constexpr std::uint64_t longest_inferred_period = 1000;

bool is_unknown_level(std::string_view cell) {
  return cell.size() == 1 && ((cell[0] | 0x20) == 'x' || (cell[0] | 0x20) == 'z');
}

std::optional<std::uint64_t> integer_of(std::string_view cell, int base) {
  if (cell.size() > 2 && cell[0] == '0' && (cell[1] == 'x' || (cell[1] == 'b' && base == 2))) {
    base = cell[1] == 'x' ? 16 : 2;
    cell.remove_prefix(2);
  }
  return parse_whole<std::uint64_t>(cell, base);
}

/// Signals that share a column of times.
struct Group {
  std::optional<std::size_t> time_column;  // None: each row is the next sample.
  std::size_t first_column = 0;
  std::size_t end_column = 0;
  std::uint32_t first_signal = 0;
};

/// Goes through the rows.
class Rows {
public:
  Rows(const InputFile& file, const TableHeader& header)
      : header_(header), lines_(file, {0, file.size()}), splitter_(header.separator) {
    for (std::size_t i = 0; i < header.lines; ++i) {
      lines_.next(line_);
    }
  }

  bool next() {
    while (lines_.next(line_)) {
      if (!is_table_remark(line_.text)) {
        cells_ = &splitter_.split(line_.text);
        ++number_;
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] const Line& line() const { return line_; }
  [[nodiscard]] char point() const { return splitter_.decimal_point(); }
  [[nodiscard]] bool has(std::size_t column) const { return column < cells_->size(); }
  [[nodiscard]] std::string_view operator[](std::size_t column) const {
    return has(column) ? (*cells_)[column] : "";
  }

  /// In nanoseconds, or as a count. With a known rate, sigrok's times are left as they are written.
  [[nodiscard]] std::optional<TextTime> time(const Group& group) const {
    if (!group.time_column) {
      return TextTime{number_ - 1};
    }
    const TableHeader::Column& column = header_.columns[*group.time_column];
    const bool is_count = column.role == Role::count || (header_.is_sigrok && header_.sample_rate);
    TextCursor text((*this)[*group.time_column]);
    TextTime stamp;
    const bool is_read = (!is_count && take_date(text, stamp)) ||
                         take_number(text, stamp, is_count ? 0 : column.unit_digits, point());
    return is_read && text.empty() && has(group.first_column) ? std::optional(stamp) : std::nullopt;
  }

private:
  const TableHeader& header_;
  LineReader lines_;
  CsvSplitter splitter_;
  Line line_;
  const std::vector<std::string_view>* cells_ = nullptr;
  std::int64_t number_ = 0;
};

/// Turns the times in a table into readings.
struct TimeScale {
  std::int64_t origin = 0;
  std::uint64_t samples = 1;  // So many readings to `units` of the times.
  std::uint64_t units = 1;

  [[nodiscard]] std::uint64_t operator()(std::int64_t time) const {
    const std::uint64_t distance =
        static_cast<std::uint64_t>(time) - static_cast<std::uint64_t>(origin);
    return units == 1
               ? distance
               : static_cast<std::uint64_t>((Uint128{distance} * samples + units - 1) / units);
  }
};

struct TableLayout {
  TableHeader header;
  std::vector<Group> groups;
  std::vector<bool> is_real;  // By column.
  TimeScale scale;
  std::uint64_t last = 0;
};

class GroupDecoder final : public ChangeDecoder {
public:
  GroupDecoder(const InputFile& file, std::span<const Signal> signals, const TableLayout& layout,
               const Group& group, const Demand& demand, Diagnostics& diagnostics)
      : ChangeDecoder(file, signals, demand, diagnostics),
        layout_(layout),
        group_(group),
        rows_(file, layout.header) {}

private:
  bool read() override {
    while (!is_full()) {
      if (!rows_.next()) {
        return false;
      }
      const bool has_ended = layout_.groups.size() > 1 && rows_[*group_.time_column].empty();
      const Line& line = rows_.line();
      if (has_ended) {
        continue;
      }
      if (line.flaw == Line::Flaw::unended && rows_[group_.end_column - 1].empty()) {
        report_cut(line.offset, line.size);
      } else if (const std::string flaw = take_row(); !flaw.empty()) {
        report_skipped(line.offset, line.size, flaw);
      }
    }
    return true;
  }

  /// Returns what is wrong with it.
  std::string take_row() {
    const std::optional<TextTime> time = rows_.time(group_);
    if (!time) {
      return fmt::format("\"{}\" is no time with values after it", rows_[*group_.time_column]);
    }
    if (!changes.move_to(layout_.scale(time->nanoseconds), layout_.last)) {
      report_disorder(rows_.line().offset);
    }
    std::string flaw;
    for (std::size_t column = group_.first_column; column < group_.end_column; ++column) {
      if (!take_cell(column)) {
        flaw = fmt::format("\"{}\" is no value for {}", rows_[column],
                           layout_.header.columns[column].name);
      }
    }
    return flaw;
  }

  bool take_cell(std::size_t column) {
    const std::string_view cell = rows_[column];
    const auto signal =
        static_cast<std::uint32_t>(group_.first_signal + column - group_.first_column);
    if (is_unknown_level(cell)) {
      changes.set_text(signal, lower_case(cell));
    } else if (const auto real =
                   layout_.is_real[column] ? parse_real(cell, rows_.point()) : std::nullopt) {
      changes.set(signal, real_slot(*real));
    } else if (const auto integer = integer_of(cell, layout_.header.columns[column].base)) {
      changes.set(signal,
                  layout_.is_real[column] ? real_slot(static_cast<double>(*integer)) : *integer);
    } else {
      return cell.empty() && rows_.has(column);  // Not sampled at this time.
    }
    return true;
  }

  const TableLayout& layout_;
  const Group& group_;
  Rows rows_;
};

/// What a pass over all rows finds.
struct TableSurvey {
  std::optional<TextTime> first;
  TimeSpan span{end_of_time, no_time};
  std::uint64_t common_step = 0;
  std::int64_t tick = nanoseconds_per_second;
  std::vector<std::uint64_t> bits;  // By column: all that are ever set.

  void add(const TextTime& stamp) {
    first = first.value_or(stamp);
    span = {std::min(span.first, stamp.nanoseconds), std::max(span.last, stamp.nanoseconds)};
    tick = std::min(tick, stamp.tick);
    if (common_step != 1) {
      common_step = std::gcd(common_step, TimeScale{span.first}(stamp.nanoseconds));
    }
  }
};

class Table final : public Recording {
public:
  Table(const Opening& opening, TableHeader header)
      : Recording(opening.file, header.is_sigrok ? "sigrok CSV" : "Saleae CSV"),
        layout_{std::move(header)} {
    layout_.header.sample_rate =
        opening.sample_rate ? opening.sample_rate : layout_.header.sample_rate;
    find_groups();
    const TableSurvey survey = survey_rows();
    if (!survey.first) {
      refuse_without_rows();
    }
    add_signals(survey);
    set_clock(survey, opening.diagnostics);
    layout_.last = layout_.scale(survey.span.last);
    for (std::size_t i = 0; i < layout_.groups.size(); ++i) {
      add_chunk(file().size(), 0, layout_.last);
    }
  }

  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override {
    return std::make_unique<GroupDecoder>(file(), signals(), layout_, layout_.groups[chunk.id],
                                          demand, diagnostics);
  }

private:
  void find_groups() {
    std::vector<TableHeader::Column>& columns = layout_.header.columns;
    while (columns.size() > 1 && columns.back().name.empty()) {
      columns.pop_back();
    }
    for (std::size_t column = 0; column < columns.size(); ++column) {
      if (columns[column].role != Role::signal) {
        layout_.groups.push_back({column, column + 1});
      } else if (column == 0) {
        layout_.groups.emplace_back();
      }
      layout_.groups.back().end_column = column + 1;
    }
  }

  TableSurvey survey_rows() {
    const std::vector<TableHeader::Column>& columns = layout_.header.columns;
    TableSurvey survey{.bits = std::vector<std::uint64_t>(columns.size())};
    layout_.is_real.resize(columns.size());
    for (Rows rows(file(), layout_.header); rows.next();) {
      for (const Group& group : layout_.groups) {
        const std::optional<TextTime> time = rows.time(group);
        if (!time) {
          continue;
        }
        survey.add(*time);
        for (std::size_t column = group.first_column; column < group.end_column; ++column) {
          if (const auto integer = integer_of(rows[column], columns[column].base)) {
            survey.bits[column] |= *integer;
          } else if (!layout_.is_real[column]) {
            layout_.is_real[column] = parse_real(rows[column], rows.point()).has_value();
          }
        }
      }
    }
    return survey;
  }

  [[noreturn]] void refuse_without_rows() const {
    Rows rows(file(), layout_.header);
    const bool has_row = rows.next();
    refuse({.file = file().name(),
            .offset = rows.line().offset,
            .cause = has_row ? fmt::format("\"{}\" is not a time in seconds, nor a date that can "
                                           "be read in only one way",
                                           rows[0])
                             : "it has a header, and no rows on lines that end in LF or CRLF",
            .advice = "Export it again, and do not save it from a spreadsheet"});
  }

  void add_signals(const TableSurvey& survey) {
    for (Group& group : layout_.groups) {
      group.first_signal = static_cast<std::uint32_t>(signals().size());
      for (std::size_t column = group.first_column; column < group.end_column; ++column) {
        const std::string& name = layout_.header.columns[column].name;
        const std::string place = fmt::format("column {}", column + 1);
        add_signal(name.empty() ? place : name,
                   layout_.is_real[column]
                       ? plain_type(Kind::real)
                       : bits_type(static_cast<unsigned>(std::bit_width(survey.bits[column] | 1U))),
                   place);
      }
    }
  }

  void set_clock(const TableSurvey& survey, Diagnostics& diagnostics) {
    const TableHeader& header = layout_.header;
    const Role role = header.columns[0].role;
    layout_.scale.origin = survey.span.first;
    if (header.is_sigrok && header.sample_rate && role != Role::signal) {
      count_samples(header.sample_rate, diagnostics);
      undo_sigrok_times(survey.span.first, *header.sample_rate);
      return;
    }
    clock().offset_ticks = survey.span.first;
    if (role != Role::time) {
      count_samples(header.sample_rate, diagnostics);
      return;
    }
    clock().absolute = survey.first->form == TextTime::Form::utc;
    clock().precision = static_cast<std::uint64_t>(survey.tick);
    if (header.sample_rate) {
      set_sample_rate(*header.sample_rate);
    } else {
      clock().precision =
          std::max(clock().precision, std::min(survey.common_step, longest_inferred_period));
    }
    if (survey.first->form != TextTime::Form::utc &&
        survey.first->form != TextTime::Form::elapsed) {
      diagnostics.report({.code = "logic.no_zone",
                          .file = file().name(),
                          .cause = "its dates state no zone or no year, so they are not compared "
                                   "with other clocks",
                          .advice = "Relate it with --match or --offset"});
    }
  }

  /// sigrok counts in the first of s, ms, us and so on that is no longer than a sample. Release 0.5
  /// adds the period, rounded down, before each row, and so runs 1.6% slow at 24 MHz. Later ones
  /// start at 0, and round each time down.
  void undo_sigrok_times(std::int64_t first, std::uint64_t rate) {
    TimeScale& scale = layout_.scale;
    scale.samples = rate;
    while (scale.units < rate && scale.units <= std::numeric_limits<std::int64_t>::max() / 1000) {
      scale.units *= 1000;
    }
    if (first > 0 && static_cast<std::uint64_t>(first) == scale.units / rate) {
      scale = {first, 1, scale.units / rate};
    } else {
      scale.origin = std::min<std::int64_t>(first, 0);
    }
  }

  TableLayout layout_;
};

}  // namespace

/// Other tables have a column of times too. Only levels below it make one an analyser's.
Confidence score_table(std::string_view head) {
  const std::optional<TableHeader> header = TableHeader::find(head);
  if (!header) {
    return Confidence::none;
  }
  if (header->is_sigrok) {
    return head.starts_with("; CSV") ? Confidence::signature : Confidence::guess;
  }
  const std::vector<std::string_view> lines = lines_of(head);
  CsvSplitter splitter(header->separator);
  Confidence confidence = lines.size() > header->lines + 1 ? Confidence::likely : Confidence::guess;
  std::size_t numbers = 0;
  std::size_t others = 0;
  for (std::size_t line = header->lines; line + 1 < lines.size(); ++line) {
    const std::vector<std::string_view>& cells = splitter.split(lines[line]);
    for (std::size_t i = 0; i < std::min(cells.size(), header->columns.size()); ++i) {
      const TableHeader::Column& column = header->columns[i];
      if (column.role == Role::signal && !cells[i].empty()) {
        const bool is_level = cells[i] == "0" || cells[i] == "1" || is_unknown_level(cells[i]);
        confidence = is_level ? confidence : Confidence::guess;
        ++(is_level || integer_of(cells[i], column.base) ||
                   parse_real(cells[i], splitter.decimal_point())
               ? numbers
               : others);
      }
    }
  }
  return 10 * others > numbers ? Confidence::none : confidence;
}

std::unique_ptr<Source> open_table(const Opening& opening) {
  return std::make_unique<Table>(opening, TableHeader::find(opening.file.head()).value());
}

}  // namespace tracebraid::logic
