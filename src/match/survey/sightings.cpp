#include "match/survey/sightings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::match {
namespace {

/// A pattern with its source told from its event.
struct Target {
  std::optional<std::uint32_t> source;
  std::string_view event;

  Target(const Catalog& catalog, const Pattern& pattern) : event(pattern.event) {
    for (std::size_t slash = event.find('/'); slash != event.npos && !source;
         slash = event.find('/', slash + 1)) {
      source = catalog.find_source(event.substr(0, slash));
      event.remove_prefix(source ? slash + 1 : 0);
    }
  }

  [[nodiscard]] bool fits(std::uint32_t its_source, std::string_view name) const {
    return source.value_or(its_source) == its_source &&
           (name == event || glob_matches(event, name));
  }
};

/// Where one class keeps a key: a field, and the members below it.
struct KeyPath {
  std::uint32_t slot = 0;
  std::vector<std::string_view> members;
};

std::optional<KeyPath> locate_key(const EventClass& type, std::string_view key) {
  if (const std::optional<std::uint32_t> slot = type.find(key)) {
    return KeyPath{*slot};
  }
  const std::vector<std::string_view> names = split(key, '.');
  const std::optional<std::uint32_t> slot = type.find(names[0]);
  return slot ? std::optional(KeyPath{*slot, {names.begin() + 1, names.end()}}) : std::nullopt;
}

std::optional<ValueRef> descend(ValueRef value, std::span<const std::string_view> members) {
  while (true) {
    if (value.kind() == Kind::variant || value.kind() == Kind::optional) {
      if (value.size() == 0) {
        return std::nullopt;
      }
      value = value[0];
      continue;
    }
    if (members.empty()) {
      return value;
    }
    const auto& all = value.type().members;
    const auto member = std::ranges::find(all, members[0], &tracebraid::Member::name);
    if (member == all.end()) {
      return std::nullopt;
    }
    value = value[static_cast<std::uint32_t>(member - all.begin())];
    members = members.subspan(1);
  }
}

/// A Condition, ready for the events of one class.
class FieldTest {
public:
  FieldTest(KeyPath path, std::string_view value) : path_(std::move(path)), text_(value) {
    const bool negative = value.starts_with('-');
    if (const std::optional<std::uint64_t> size = parse_unsigned(value.substr(negative ? 1 : 0))) {
      number_ = negative ? 0 - *size : *size;
    }
    if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
      text_ = value.substr(1, value.size() - 2);
    }
  }

  [[nodiscard]] bool passes(EventRef event) const {
    const std::optional<ValueRef> value = descend(event.field(path_.slot), path_.members);
    return value && (value->holds_bytes() ? value->text() == text_ : key_of(*value) == number_);
  }

private:
  KeyPath path_;
  std::string_view text_;
  std::optional<std::uint64_t> number_;
};

/// How events of one class fit one pattern.
struct Recipe {
  std::size_t pattern = 0;
  std::vector<KeyPath> keys;
  std::vector<FieldTest> tests;

  [[nodiscard]] std::optional<std::uint64_t> key(EventRef event) const {
    if (!std::ranges::all_of(tests, [&](const FieldTest& test) { return test.passes(event); })) {
      return std::nullopt;
    }
    std::uint64_t combined = 0;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const std::optional<ValueRef> value = descend(event.field(keys[i].slot), keys[i].members);
      if (!value) {
        return std::nullopt;
      }
      combined = (i == 0 ? 0 : scrambled(combined)) + key_of(*value);
    }
    return combined;
  }
};

/// What one worker has found.
class Surveyor {
public:
  Surveyor(const Catalog& catalog, std::span<const Pattern> patterns)
      : catalog_(catalog), patterns_(patterns), recipes_(catalog.sources().size()) {
    found.sightings.resize(patterns.size());
  }

  void take(const Batch& batch) {
    const auto learn = [&](const EventClass& type) { return recipes_for(batch.source, type); };
    for (const Row& row : batch.rows) {
      for (const Recipe& recipe : recipes_[batch.source].get(*row.type, learn)) {
        const std::optional<MemberId> id = witness_clock(catalog_, batch, row);
        const std::optional<std::uint64_t> key = recipe.key({&row, &batch});
        if (id && key && (*key != 0 || !patterns_[recipe.pattern].skip_zero)) {
          found.sightings[recipe.pattern][*id].push_back(
              {*key, catalog_[*id].nominal(row.reading), row.reading, row.type, row.stream,
               static_cast<std::uint32_t>(catalog_[*id].nominal.duration(row.error))});
        }
      }
    }
  }

  Survey found;

private:
  std::vector<Recipe> recipes_for(std::uint32_t source, const EventClass& type) {
    std::vector<Recipe> recipes;
    if (type.is_synthetic()) {
      return recipes;
    }
    std::set<std::string>& fields = found.fields[{source, type.name}];
    for (const Field& field : type.fields) {
      fields.insert(field.name);
    }
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      if (!Target(catalog_, patterns_[i]).fits(source, type.name)) {
        continue;
      }
      Recipe recipe{i};
      for (const std::string& key : patterns_[i].keys) {
        if (std::optional<KeyPath> path = locate_key(type, key)) {
          recipe.keys.push_back(std::move(*path));
        }
      }
      for (const Condition& condition : patterns_[i].conditions) {
        if (std::optional<KeyPath> path = locate_key(type, condition.field)) {
          recipe.tests.emplace_back(std::move(*path), condition.value);
        }
      }
      if (recipe.keys.size() == patterns_[i].keys.size() &&
          recipe.tests.size() == patterns_[i].conditions.size()) {
        recipes.push_back(std::move(recipe));
      }
    }
    return recipes;
  }

  const Catalog& catalog_;
  std::span<const Pattern> patterns_;
  std::vector<ClassCache<std::vector<Recipe>>> recipes_;  // By source.
};

void absorb(Survey& all, Survey part) {
  for (std::size_t i = 0; i < part.sightings.size(); ++i) {
    for (auto& [id, list] : part.sightings[i]) {
      std::vector<Sighting>& whole = all.sightings[i][id];
      if (whole.size() < list.size()) {
        whole.swap(list);
      }
      whole.insert(whole.end(), list.begin(), list.end());
      list = std::vector<Sighting>();
    }
  }
  for (auto& [event, fields] : part.fields) {
    all.fields[event].merge(fields);
  }
}

bool sorts_before(const Sighting& a, const Sighting& b) {
  if (a.key != b.key) {
    return a.key < b.key;
  }
  return std::tie(a.reading, a.stream, a.type->name) < std::tie(b.reading, b.stream, b.type->name);
}

}  // namespace

std::uint64_t key_of(ValueRef value) {
  if (value.kind() == Kind::real) {
    const double real = value.as_real();
    const bool whole = std::abs(real) < 0x1p63 && real == std::trunc(real);
    return whole ? static_cast<std::uint64_t>(static_cast<std::int64_t>(real)) : value.slot();
  }
  std::uint64_t key = 0;
  if (value.holds_bytes()) {
    for (const char byte : value.text()) {
      key = scrambled(key + static_cast<std::uint8_t>(byte));
    }
  } else if (value.holds_items()) {
    // As deep as the type, which its reader has limited.
    for (std::uint32_t i = 0; i < value.size(); ++i) {
      key = scrambled(key + key_of(value[i]));
    }
  } else {
    key = value.slot();
  }
  return key;
}

std::optional<MemberId> witness_clock(const Catalog& catalog, const Batch& batch, const Row& row) {
  const std::optional<MemberId> id = catalog.member(batch.source, row.clock);
  const bool timed = id && row.error != no_bound && catalog[*id].clock.unit != Clock::Unit::work &&
                     catalog[*id].nominal.duration(row.error) <= nanoseconds_per_second;
  return timed ? id : std::nullopt;
}

void visit_batches(const Catalog& catalog, const std::vector<bool>& wanted, Workers& workers,
                   const std::function<void(const Batch&, unsigned)>& visit) {
  const Demand demand;
  Diagnostics left_for_the_main_pass;
  std::vector<Batch> batches(workers.size());
  for (std::uint32_t index = 0; index < wanted.size(); ++index) {
    const Source& source = *catalog.sources()[index];
    const std::vector<Chunk> chunks = wanted[index] ? source.chunks(demand) : std::vector<Chunk>{};
    workers.for_each(chunks.size(), [&](std::size_t chunk, unsigned lane) {
      const std::unique_ptr<Decoder> decoder =
          source.open(chunks[chunk], demand, left_for_the_main_pass);
      Batch& batch = batches[lane];
      for (bool more = true; more; batch.clear()) {
        more = decoder->decode(batch);
        batch.source = index;
        visit(batch, lane);
      }
    });
  }
}

Survey survey(const Catalog& catalog, std::span<const Pattern> patterns, Workers& workers) {
  std::vector<bool> wanted(catalog.sources().size());
  for (const Pattern& pattern : patterns) {
    const Target target(catalog, pattern);
    for (std::uint32_t source = 0; source < wanted.size(); ++source) {
      wanted[source] = wanted[source] || target.source.value_or(source) == source;
    }
  }
  std::vector<Surveyor> surveyors;
  surveyors.reserve(workers.size());
  for (unsigned lane = 0; lane < workers.size(); ++lane) {
    surveyors.emplace_back(catalog, patterns);
  }
  visit_batches(catalog, wanted, workers,
                [&](const Batch& batch, unsigned lane) { surveyors[lane].take(batch); });

  Survey all{std::vector<Sightings>(patterns.size())};
  for (Surveyor& surveyor : surveyors) {
    absorb(all, std::move(surveyor.found));
  }
  std::vector<std::vector<Sighting>*> lists;
  for (Sightings& sightings : all.sightings) {
    for (auto& [id, list] : sightings) {
      lists.push_back(&list);
    }
  }
  workers.for_each(lists.size(), [&](std::size_t i, unsigned /*lane*/) {
    std::ranges::sort(*lists[i],
                      [](const Sighting& a, const Sighting& b) { return sorts_before(a, b); });
  });
  return all;
}

std::string explain_absence(const Catalog& catalog, const Survey& survey, const Pattern& pattern) {
  constexpr std::size_t shown = 5;
  const Target target(catalog, pattern);
  const bool names_source = pattern.event.find('/') != std::string::npos;
  std::vector<std::string> events;
  std::vector<std::string> fields;
  bool event_exists = false;
  for (const auto& [event, its_fields] : survey.fields) {
    const std::string& source = catalog.sources()[event.first]->description.name;
    events.push_back(names_source ? source + "/" + event.second : event.second);
    if (target.fits(event.first, event.second)) {
      event_exists = true;
      fields.insert(fields.end(), its_fields.begin(), its_fields.end());
    }
  }
  if (!event_exists) {
    return fmt::format("no event is named '{}'. The nearest are: {}", pattern.event,
                       join(nearest_names(pattern.event, events, shown), ", "));
  }
  std::vector<std::string> wanted = pattern.keys;
  for (const Condition& condition : pattern.conditions) {
    wanted.push_back(condition.field);
  }
  for (const std::string& key : wanted) {
    if (std::ranges::find(fields, key) == fields.end()) {
      return fmt::format("'{}' has no field '{}'. The nearest are: {}", pattern.event, key,
                         fields.empty() ? "none" : join(nearest_names(key, fields, shown), ", "));
    }
  }
  if (!pattern.conditions.empty()) {
    return fmt::format("no '{}' has the values that {} asks for", pattern.event,
                       to_string(pattern));
  }
  return fmt::format("no '{}' has both its keys and a time with a bound", pattern.event);
}

}  // namespace tracebraid::match
