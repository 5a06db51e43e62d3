#pragma once

#include <string_view>

#include "formats/tables/catalog.hpp"
#include "formats/tables/conditions.hpp"
#include "formats/tables/relation.hpp"

namespace tracebraid::tables {

/// All selected events in time order, with their fields as JSON.
[[nodiscard]] Relation events_table(const Braid& braid, const Selection& selection);

/// The events of this name, or else of the names that it matches as a glob, with a typed column for
/// each field. If there are none, it has neither rows nor fields. `asked` changes no column.
[[nodiscard]] Relation typed_table(const Catalog& catalog, std::string_view name,
                                   const Conditions& asked = {});

/// Throws UsageError, with the nearest names, unless `typed_table` would have rows.
void require_events_named(const Catalog& catalog, std::string_view name);

}  // namespace tracebraid::tables
