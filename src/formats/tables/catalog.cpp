#include "formats/tables/catalog.hpp"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "base/cache/remember.hpp"
#include "base/escape.hpp"

namespace tracebraid::tables {
namespace {

struct Sighting {
  std::uint64_t events = 0;
  Time first = end_of_time;
};

using Sightings = std::unordered_map<const EventClass*, Sighting>;

Sightings sight_classes(const Braid& braid, Selection selection) {
  selection.values = false;
  std::vector<ClassCache<Sighting>> lanes(braid.workers().size());
  braid.in_any_order(selection, [&](const Batch& batch, unsigned lane) {
    for (const Row& row : batch.rows) {
      Sighting& seen = lanes[lane].get(*row.type, [](const EventClass&) { return Sighting{}; });
      ++seen.events;
      seen.first = std::min(seen.first, row.time);
    }
  });
  Sightings all;
  for (const ClassCache<Sighting>& lane : lanes) {
    for (const auto& [type, seen] : lane.entries()) {
      Sighting& total = all[type];
      total = {total.events + seen.events, std::min(total.first, seen.first)};
    }
  }
  return all;
}

bool has_lesser_fields(const EventClass& a, const EventClass& b) {
  return std::ranges::lexicographical_compare(
      a.fields, b.fields, [](const Field& left, const Field& right) {
        return std::tie(left.scope, left.name) < std::tie(right.scope, right.name);
      });
}

}  // namespace

const std::set<std::string>& Catalog::names() const {
  const std::scoped_lock lock(mutex_);
  if (names_) {
    return *names_;
  }
  // A window is quickly read, and seldom asked for twice.
  const cache::Index index =
      selection_.window == TimeSpan{}
          ? braid_.index().with(cache::packed("names", selection_.sources, selection_.events))
          : cache::Index();
  return names_.emplace(cache::remember(index, braid_.diagnostics(), [&](Diagnostics& /*none*/) {
    Selection selection = selection_.without_fields();
    selection.is_quiet = true;
    std::set<std::string> names;
    for (const auto& sighting : sight_classes(braid_, selection)) {
      names.insert(valid_utf8(sighting.first->name));
    }
    return names;
  }));
}

const Catalog::Entries& Catalog::entries() const {
  const std::scoped_lock lock(mutex_);
  if (entries_) {
    return *entries_;
  }
  const Sightings sightings = sight_classes(braid_, selection_);
  Entries entries;
  for (const auto& [type, seen] : sightings) {
    CatalogEntry& entry = entries[valid_utf8(type->name)];
    entry.classes.push_back(type);
    entry.events += seen.events;
  }
  for (auto& [name, entry] : entries) {
    std::ranges::sort(entry.classes, [&](const EventClass* a, const EventClass* b) {
      const Time first_a = sightings.at(a).first;
      const Time first_b = sightings.at(b).first;
      return first_a != first_b ? first_a < first_b : has_lesser_fields(*a, *b);
    });
  }
  return entries_.emplace(std::move(entries));
}

}  // namespace tracebraid::tables
