#include "match/survey/sightings.hpp"

#include <fmt/core.h>

#include "base/units.hpp"

namespace tracebraid::match {
namespace {

/// How events of one class fit one pattern.
struct Recipe {
  std::size_t pattern = 0;
  PatternBinding binding;
};

/// What one worker has found.
class Surveyor {
public:
  Surveyor(const Catalog& catalog, std::span<const Pattern> patterns)
      : catalog_(catalog), patterns_(patterns), recipes_(catalog.sources().size()) {
    found.sightings.resize(patterns.size());
  }

  void take(const Batch& batch) {
    const auto make = [&](const EventClass& type) { return recipes_for(batch.source, type); };
    for (const Row& row : batch.rows) {
      for (const Recipe& recipe : recipes_[batch.source].get(*row.type, make)) {
        const std::optional<MemberId> id = witness_clock(catalog_, batch, row);
        const std::optional<std::uint64_t> key = recipe.binding.key({&row, &batch});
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
    learn(found.fields, source, type);
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      if (auto binding = PatternBinding::of(catalog_.sources(), patterns_[i], source, type)) {
        recipes.push_back({i, std::move(*binding)});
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
    const Target target(catalog.sources(), pattern);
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
  return explain_misfit(catalog.sources(), survey.fields, pattern)
      .value_or(fmt::format("no '{}' has both its keys and a time with a bound", pattern.event));
}

}  // namespace tracebraid::match
