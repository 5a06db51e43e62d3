#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "formats/tables/column.hpp"

namespace tracebraid::tables {

/// The places of the columns that a reader wants, in its order.
using Projection = std::vector<std::size_t>;

/// One pass over a table.
class Scan {
public:
  Scan() = default;
  Scan(const Scan&) = delete;
  Scan& operator=(const Scan&) = delete;
  virtual ~Scan() = default;

  /// Before `next`. If true, labels will come in `Block::labels`, and last as long as the scan.
  [[nodiscard]] virtual bool lend_labels() { return false; }
  /// From one to `most_block_rows` rows, or none after the last.
  [[nodiscard]] virtual std::optional<Block> next() = 0;
};

/// A table whose rows are only made when it is scanned.
struct Relation {
  std::vector<ColumnSpec> columns;
  std::optional<std::uint64_t> rows;  ///< Where it is known, to plan joins by.
  std::function<std::unique_ptr<Scan>(const Projection&)> open;
};

[[nodiscard]] Projection all_columns(std::span<const ColumnSpec> columns);
/// All of them if `names` is empty. Throws UsageError.
[[nodiscard]] Projection columns_named(std::span<const ColumnSpec> columns,
                                       std::span<const std::string> names);
[[nodiscard]] std::vector<ColumnSpec> projected(std::span<const ColumnSpec> columns,
                                                const Projection& projection);
[[nodiscard]] Block empty_block(std::span<const ColumnSpec> columns, const Projection& projection);

/// A column of a table that has one `Record` for each row.
template <typename Record>
struct RecordColumn {
  const char* name;
  Storage storage;
  void (*add)(Column&, const Record&);

  /// A list is one of texts.
  [[nodiscard]] ColumnSpec spec() const {
    const std::size_t items = storage == Storage::list ? 1 : 0;
    return {name, storage, std::vector<ColumnSpec>(items, {"item", Storage::text})};
  }
};

/// Returns the next record, which lasts until the next call, or null after the last.
template <typename Record>
using RecordReader = std::function<const Record*()>;

template <typename Record>
class RecordScan final : public Scan {
public:
  RecordScan(std::vector<RecordColumn<Record>> columns, RecordReader<Record> read)
      : columns_(std::move(columns)), read_(std::move(read)) {}

  std::optional<Block> next() override {
    Block block;
    for (const RecordColumn<Record>& column : columns_) {
      block.columns.emplace_back(column.spec());
    }
    while (read_ && !block.is_full()) {
      if (const Record* record = read_()) {
        for (std::size_t index = 0; index < columns_.size(); ++index) {
          columns_[index].add(block.columns[index], *record);
        }
        ++block.rows;
      } else {
        read_ = nullptr;
      }
    }
    return block.rows == 0 ? std::nullopt : std::optional(std::move(block));
  }

private:
  std::vector<RecordColumn<Record>> columns_;
  RecordReader<Record> read_;
};

/// `start` begins a pass over the records.
template <typename Record>
[[nodiscard]] Relation record_relation(std::vector<RecordColumn<Record>> columns,
                                       std::function<RecordReader<Record>()> start) {
  Relation relation;
  for (const RecordColumn<Record>& column : columns) {
    relation.columns.push_back(column.spec());
  }
  relation.open = [columns, start](const Projection& projection) {
    std::vector<RecordColumn<Record>> chosen;
    for (const std::size_t index : projection) {
      chosen.push_back(columns[index]);
    }
    return std::make_unique<RecordScan<Record>>(std::move(chosen), start());
  };
  return relation;
}

}  // namespace tracebraid::tables
