#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "formats/tables/catalog.hpp"
#include "formats/tables/model/model_tables.hpp"
#include "formats/tables/model/paths_table.hpp"
#include "formats/tables/relation.hpp"
#include "tracebraid/clocks.hpp"
#include "tracebraid/tables.hpp"

namespace tracebraid::tables {

class Tables;

/// A scan, after all that it refers to.
struct OpenTable {
  std::shared_ptr<const Tables> owner;
  Relation relation;
  std::vector<ColumnSpec> columns;  ///< Those that the scan gives.
  std::unique_ptr<Scan> scan;
};

/// A timeline as tables, for SQL and for Arrow. Safe to use from many threads.
class Tables : public std::enable_shared_from_this<Tables> {
public:
  /// `braid` also keeps `clocks` alive.
  Tables(std::shared_ptr<const Braid> braid, const ClockReport& clocks, const Selection& selection,
         std::shared_ptr<const ThreadDirectory> threads = nullptr,
         std::shared_ptr<const PathsOfOptions> paths = nullptr)
      : braid_(std::move(braid)),
        clocks_(clocks),
        catalog_(*braid_, selection),
        threads_(threads ? std::move(threads) : std::make_shared<ThreadDirectory>(*braid_)),
        paths_(paths ? std::move(paths) : std::make_shared<PathsOfOptions>(*braid_)) {}

  /// These go by their plain names even where an event has one of them.
  static constexpr std::array<std::string_view, 4> standard_names{"events", "slices", "messages",
                                                                  "clocks"};

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// One of `standard_names` or `model_table_names`, the latter also after "model.".
  /// Throws UsageError.
  [[nodiscard]] Relation standard(std::string_view name) const;

  [[nodiscard]] OpenTable open_standard(std::string_view name, const TableOptions& options) const;
  [[nodiscard]] ArrowArrayStream stream_standard(std::string_view name,
                                                 const TableOptions& options) const;
  [[nodiscard]] ArrowArrayStream stream_typed(std::string_view name,
                                              const TableOptions& options) const;

private:
  [[nodiscard]] std::shared_ptr<const Tables> within(const TableOptions& options) const;
  [[nodiscard]] ArrowArrayStream stream_relation(Relation table, const TableOptions& options) const;

  std::shared_ptr<const Braid> braid_;
  const ClockReport& clocks_;
  Catalog catalog_;
  std::shared_ptr<const ThreadDirectory> threads_;
  std::shared_ptr<const PathsOfOptions> paths_;
};

}  // namespace tracebraid::tables
