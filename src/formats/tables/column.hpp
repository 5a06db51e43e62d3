#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/buffer.hpp"
#include "model/value_ref.hpp"

// Columns are laid out as Apache Arrow lays them out, so Python and DuckDB take them with no copy.

namespace tracebraid::tables {

enum class Storage : std::uint8_t {
  boolean,
  int64,
  uint64,
  wide_integer,  ///< Holds both of the above, as a decimal of 20 digits.
  float32,
  float64,
  text,  ///< Valid UTF-8.
  json,
  blob,
  list,
  structure,
};

struct ColumnSpec {
  std::string name;
  Storage storage = Storage::int64;
  std::vector<ColumnSpec> children;  ///< A list's element, or a structure's members.
  std::string origin;     ///< Of a column that holds a field: "fields.id", "context.cpu".
  bool is_label = false;  ///< A text that is one of few and never null, such as an event's name.
};

struct Column {
  explicit Column(const ColumnSpec& spec);

  Storage storage;
  std::size_t length = 0;
  TextBuffer values;              ///< Numbers, a byte for each boolean, or the bytes of strings.
  Buffer<std::int64_t> offsets;   ///< `length` + 1 places in `values`, or in a list's child.
  Buffer<std::uint64_t> present;  ///< A bit for each row up to the last null; 0 for a null.
  std::vector<Column> children;

  /// Makes room for `rows` more, but for the bytes of strings and the items of lists.
  void reserve(std::size_t rows);

  void add_null();

  [[nodiscard]] bool is_null(std::size_t row) const {
    return row / 64 < present.size() && (present[row / 64] >> row % 64 & 1U) == 0;
  }

  /// Makes the next row a null, whatever is added as its value.
  void mark_null() {
    while (present.size() <= length / 64) {
      present.push_back(~std::uint64_t{0});
    }
    present.back() &= ~(std::uint64_t{1} << length % 64);
  }

  /// Whether a value is stored as the slot that holds it in a batch.
  [[nodiscard]] bool stores_slots() const {
    return storage == Storage::int64 || storage == Storage::uint64 || storage == Storage::float64;
  }

  /// `Number` is the type that `storage` stands for.
  template <typename Number>
  void add_number(Number number) {
    values.append(reinterpret_cast<const char*>(&number), sizeof number);
    ++length;
  }

  /// An int64, or null where it is `absent`.
  void add_unless(std::int64_t absent, std::int64_t number) {
    number == absent ? add_null() : add_number(number);
  }

  template <typename Number>
  void add_optional(const std::optional<Number>& number) {
    number ? add_number(*number) : add_null();
  }

  /// Ends a string whose bytes were appended to `values`.
  void end_string() {
    offsets.push_back(static_cast<std::int64_t>(values.size()));
    ++length;
  }

  void add_bytes(std::string_view bytes) {
    values << bytes;
    end_string();
  }

  /// Malformed bytes become U+FFFD.
  void add_text(std::string_view text);

  /// A value of one of the types that this column's spec was made for.
  void add_value(ValueRef value);

  [[nodiscard]] std::size_t size_in_bytes() const;
};

/// DuckDB takes no more at a time.
inline constexpr std::size_t most_block_rows = 2048;
/// Far more than that many rows usually take, so that only large values end a block early.
inline constexpr std::size_t most_block_bytes = std::size_t{4} << 20U;

/// Consecutive rows of a table.
struct Block {
  std::size_t rows = 0;
  std::vector<Column> columns;
  /// From a scan that lends its labels: by column, the text of each row, which `columns` then lack.
  std::vector<std::vector<const std::string*>> labels;

  [[nodiscard]] std::size_t size_in_bytes() const;

  /// For a block that grows a row at a time. It is weighed only now and then, which costs less.
  [[nodiscard]] bool is_full() const {
    constexpr std::size_t rows_between_weighings = 16;
    return rows == most_block_rows ||
           (rows % rows_between_weighings == 1 && size_in_bytes() >= most_block_bytes);
  }
};

}  // namespace tracebraid::tables
