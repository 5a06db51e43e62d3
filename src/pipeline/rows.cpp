#include "tracebraid/rows.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/tables/tables.hpp"
#include "tracebraid/timeline.hpp"

namespace tracebraid {
namespace {

template <typename Number>
Number number_in(const tables::Column& column, std::size_t row) {
  Number number;
  std::memcpy(&number, column.values.data() + row * sizeof number, sizeof number);
  return number;
}

std::string_view text_in(const tables::Column& column, std::size_t row) {
  return {column.values.data() + column.offsets[row],
          column.values.data() + column.offsets[row + 1]};
}

}  // namespace

struct Rows::Cursor {
  tables::OpenTable table;
  std::optional<tables::Block> block;
  std::size_t row = 0;

  /// Null where the present row has no value in it.
  [[nodiscard]] const tables::Column* find(std::string_view name, std::string_view type,
                                           std::initializer_list<tables::Storage> storages) const {
    const auto spec = std::ranges::find(table.columns, name, &tables::ColumnSpec::name);
    if (spec == table.columns.end() || std::ranges::count(storages, spec->storage) == 0) {
      throw UsageError(
          fmt::format("these rows have no column \"{}\" of {}", printable(name), type));
    }
    if (!block) {
      throw UsageError("there is no row to read. Read one only after next() has returned true");
    }
    const tables::Column& column = block->columns[spec - table.columns.begin()];
    return column.is_null(row) ? nullptr : &column;
  }
};

Rows Timeline::rows(std::string_view name, const TableOptions& part) const {
  return Rows(tables_->open_standard(name, part));
}

Rows::Rows(tables::OpenTable table) : cursor_(std::make_unique<Cursor>(Cursor{std::move(table)})) {}
Rows::Rows(Rows&& other) noexcept = default;
Rows& Rows::operator=(Rows&& other) noexcept = default;
Rows::~Rows() = default;

std::vector<std::string> Rows::columns() const {
  std::vector<std::string> names(cursor_->table.columns.size());
  std::ranges::transform(cursor_->table.columns, names.begin(), &tables::ColumnSpec::name);
  return names;
}

bool Rows::next() {
  Cursor& cursor = *cursor_;
  if (cursor.block && ++cursor.row < cursor.block->rows) {
    return true;
  }
  cursor.block.reset();
  cursor.row = 0;
  // The pass ends at its last row or its first failure, and hands in its problems then.
  std::unique_ptr<tables::Scan> scan = std::move(cursor.table.scan);
  cursor.block = scan ? scan->next() : std::nullopt;
  if (cursor.block) {
    cursor.table.scan = std::move(scan);
  }
  return cursor.block.has_value();
}

std::optional<std::int64_t> Rows::integer(std::string_view column) const {
  using enum tables::Storage;
  const tables::Column* found = cursor_->find(column, "integers", {int64, boolean});
  if (found == nullptr) {
    return std::nullopt;
  }
  return found->storage == boolean ? number_in<std::uint8_t>(*found, cursor_->row)
                                   : number_in<std::int64_t>(*found, cursor_->row);
}

std::optional<double> Rows::real(std::string_view column) const {
  const tables::Column* found = cursor_->find(column, "reals", {tables::Storage::float64});
  return found != nullptr ? std::optional(number_in<double>(*found, cursor_->row)) : std::nullopt;
}

std::optional<std::string_view> Rows::text(std::string_view column) const {
  const tables::Column* found =
      cursor_->find(column, "text", {tables::Storage::text, tables::Storage::json});
  return found != nullptr ? std::optional(text_in(*found, cursor_->row)) : std::nullopt;
}

std::vector<std::string_view> Rows::texts(std::string_view column) const {
  std::vector<std::string_view> items;
  if (const tables::Column* found = cursor_->find(column, "lists", {tables::Storage::list})) {
    for (auto item = found->offsets[cursor_->row]; item < found->offsets[cursor_->row + 1];
         ++item) {
      items.push_back(text_in(found->children.front(), static_cast<std::size_t>(item)));
    }
  }
  return items;
}

}  // namespace tracebraid
