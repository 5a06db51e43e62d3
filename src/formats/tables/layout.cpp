// Events of one name can differ in shape: two tracers, or annotations that come and go. A field's
// column takes the narrowest type that holds every shape without loss, and JSON holds them all.

#include "formats/tables/layout.hpp"

#include <algorithm>
#include <map>
#include <optional>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "formats/tables/unique_names.hpp"

namespace tracebraid::tables {
namespace {

// Shared types can nest to any size in little metadata. A field beyond these limits stays JSON.
constexpr int deepest_nesting = 16;
constexpr int most_nested_columns = 1000;

ColumnSpec stored_as(Storage storage) { return {.storage = storage}; }

Storage scalar_storage(const Type& type) {
  switch (type.kind) {
    // Signed where that fits, so that a difference cannot wrap.
    case Kind::unsigned_integer: return type.bits < 64 ? Storage::int64 : Storage::uint64;
    case Kind::signed_integer: return Storage::int64;
    case Kind::real: return type.bits == 32 ? Storage::float32 : Storage::float64;
    case Kind::boolean: return Storage::boolean;
    case Kind::text: return Storage::text;
    case Kind::blob: return Storage::blob;
    default: return Storage::json;
  }
}

/// None if the type is beyond the limits.
std::optional<ColumnSpec> nested_spec(const Type& type, int depth, int& budget) {
  if (depth > deepest_nesting || --budget < 0) {
    return std::nullopt;
  }
  if (type.element) {
    std::optional<ColumnSpec> element = nested_spec(*type.element, depth + 1, budget);
    if (!element || type.kind == Kind::optional) {
      return element;
    }
    element->name = "item";
    return ColumnSpec{.storage = Storage::list, .children = {std::move(*element)}};
  }
  // Neither DuckDB nor Parquet has a structure without members, so that is JSON too.
  ColumnSpec spec = stored_as(type.members.empty() ? scalar_storage(type) : Storage::structure);
  UniqueNames names;
  for (const Member& member : type.members) {
    std::optional<ColumnSpec> child = nested_spec(*member.type, depth + 1, budget);
    if (!child) {
      return std::nullopt;
    }
    child->name = names.claim(member.name);
    spec.children.push_back(std::move(*child));
  }
  return spec;
}

ColumnSpec spec_of(const Type& type) {
  int budget = most_nested_columns;
  return nested_spec(type, 0, budget).value_or(stored_as(Storage::json));
}

/// Makes `spec` hold the values of `other` too.
void widen(ColumnSpec& spec, const ColumnSpec& other) {
  const auto both_within = [&](Storage first, Storage last) {
    return std::min(spec.storage, other.storage) >= first &&
           std::max(spec.storage, other.storage) <= last;
  };
  if (spec.storage == other.storage &&
      std::ranges::equal(spec.children, other.children, {}, &ColumnSpec::name, &ColumnSpec::name)) {
    for (std::size_t index = 0; index < spec.children.size(); ++index) {
      widen(spec.children[index], other.children[index]);
    }
  } else if (both_within(Storage::int64, Storage::wide_integer)) {
    spec.storage = Storage::wide_integer;
  } else if (both_within(Storage::float32, Storage::float64)) {
    spec.storage = Storage::float64;
  } else {
    spec.storage = Storage::json;
    spec.children.clear();
  }
}

void add_part(Layout& layout, Part part, ColumnSpec spec) {
  layout.columns.push_back(std::move(spec));
  layout.parts.push_back(part);
}

Layout header_layout(bool with_name) {
  Layout layout;
  add_part(layout, Part::time, {"ts", Storage::int64});
  add_part(layout, Part::error, {"err", Storage::int64});
  add_part(layout, Part::source, {.name = "source", .storage = Storage::text, .is_label = true});
  add_part(layout, Part::stream, {.name = "stream", .storage = Storage::text, .is_label = true});
  if (with_name) {
    add_part(layout, Part::name, {.name = "name", .storage = Storage::text, .is_label = true});
  }
  return layout;
}

/// Adds the columns of either the payload or the context of all classes.
void add_fields(Layout& layout, std::span<const EventClass* const> classes, bool payload,
                UniqueNames& names) {
  std::map<std::string, std::size_t> column_by_origin;
  for (const EventClass* type : classes) {
    std::set<std::string> origins;
    std::vector<std::uint32_t>& slots = layout.slots[type];
    for (std::uint32_t slot = 0; slot < type->fields.size(); ++slot) {
      const Field& field = type->fields[slot];
      if ((field.scope == Scope::payload) != payload) {
        continue;
      }
      const std::string origin =
          claim_name((payload ? "fields." : "context.") + valid_utf8(field.name), "#", origins);
      ColumnSpec spec = spec_of(*field.type);
      const auto [place, is_new] = column_by_origin.emplace(origin, layout.columns.size());
      if (is_new) {
        spec.name = names.claim(field.name, payload ? "field_" : "context_");
        spec.origin = origin;
        add_part(layout, Part::field, std::move(spec));
      } else {
        widen(layout.columns[place->second], spec);
      }
      slots.resize(layout.columns.size(), Layout::no_slot);
      slots[place->second] = slot;
    }
  }
}

}  // namespace

Layout untyped_layout() {
  Layout layout = header_layout(true);
  add_part(layout, Part::payload, {"fields", Storage::json});
  add_part(layout, Part::context, {"context", Storage::json});
  return layout;
}

Layout typed_layout(std::span<const EventClass* const> classes, bool with_name) {
  Layout layout = header_layout(with_name);
  UniqueNames names;
  for (ColumnSpec& column : layout.columns) {
    column.name = names.claim(column.name);
  }
  add_fields(layout, classes, true, names);
  add_fields(layout, classes, false, names);
  for (auto& [type, slots] : layout.slots) {
    slots.resize(layout.columns.size(), Layout::no_slot);
  }
  return layout;
}

}  // namespace tracebraid::tables
