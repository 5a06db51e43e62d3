#include "formats/tables/tables.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/escape.hpp"
#include "formats/tables/arrow.hpp"
#include "formats/tables/clock_tables.hpp"
#include "formats/tables/event_tables.hpp"

namespace tracebraid::tables {

Relation Tables::standard(std::string_view name) const {
  if (name == "events") {
    return events_table(*braid_, catalog_.selection());
  }
  constexpr std::string_view schema = "model.";
  if (const std::string_view plain = name.substr(name.starts_with(schema) ? schema.size() : 0);
      std::ranges::count(model_table_names, plain) != 0) {
    const TimeSpan window = catalog_.selection().window;
    return plain == "paths" ? paths_table([this] { return paths_->get(); }, window)
                            : model_table(plain, *threads_, window);
  }
  if (name == "messages") {
    return messages_table(*braid_, catalog_.selection());
  }
  if (name == "clocks") {
    return clocks_table(clocks_);
  }
  throw UsageError(
      fmt::format("there is no table \"{}\". Choose one of: events, messages, clocks, {}",
                  printable(name), fmt::join(model_table_names, ", ")));
}

OpenTable Tables::open_standard(std::string_view name, const TableOptions& options) const {
  OpenTable table{within(options)};
  table.relation = table.owner->standard(name);
  const Projection projection = columns_named(table.relation.columns, options.columns);
  table.columns = projected(table.relation.columns, projection);
  table.scan = table.relation.open(projection);
  return table;
}

ArrowArrayStream Tables::stream_standard(std::string_view name, const TableOptions& options) const {
  const auto part = within(options);
  return part->stream_relation(part->standard(name), options);
}

ArrowArrayStream Tables::stream_typed(std::string_view name, const TableOptions& options) const {
  const auto part = within(options);
  if (part.get() == this) {  // A window may well miss a name that is spelt right.
    require_events_named(catalog_, name);
  }
  return part->stream_relation(typed_table(part->catalog_, name), options);
}

std::shared_ptr<const Tables> Tables::within(const TableOptions& options) const {
  if (!options.begin && !options.end) {
    return shared_from_this();
  }
  Selection selection = catalog_.selection();
  selection.window = {std::max(selection.window.first, options.begin.value_or(no_time)),
                      std::min(selection.window.last, options.end.value_or(end_of_time))};
  return std::make_shared<Tables>(braid_, clocks_, selection, threads_, paths_);
}

ArrowArrayStream Tables::stream_relation(Relation table, const TableOptions& options) const {
  const Projection projection = columns_named(table.columns, options.columns);
  return stream_of(std::move(table), projection, shared_from_this());
}

}  // namespace tracebraid::tables
