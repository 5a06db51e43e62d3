#include "match/survey/sightings.hpp"

#include "base/units.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

/// A pattern's place, and a clock.
using ListId = std::pair<std::size_t, MemberId>;

constexpr auto by_key_and_time = [](const Sighting& a, const Sighting& b) {
  return std::tie(a.key, a.reading, a.serial) < std::tie(b.key, b.reading, b.serial);
};

/// What one worker has found.
class Surveyor {
public:
  Surveyor(const Catalog& catalog, std::span<const Pattern> patterns, std::shared_ptr<Spool> spool,
           std::size_t room)
      : catalog_(catalog), patterns_(patterns), spool_(std::move(spool)), room_(room) {}

  void take(const Batch& batch, std::size_t chunk) {
    if (std::pair(batch.source, chunk) != chunk_) {
      if (batch.source != chunk_.first) {
        classes_ = {};
      }
      chunk_ = {batch.source, chunk};
      serials_.assign(catalog_.sources()[batch.source]->description.clocks.size(),
                      serial_of(chunk, 0));
    }
    for (const Row& row : batch.rows) {
      Class& known_class =
          classes_.get(*row.type, [&](const EventClass& type) { return bind(type); });
      if (known_class.is_recorded && row.clock < serials_.size()) {
        for (Binding& binding : known_class.bindings) {
          sight(binding, batch, row);
        }
        serials_[row.clock] = advanced(serials_[row.clock], 1);
      }
    }
    if (held_ >= room_) {
      flush();
    }
  }

  void flush() {
    for (auto& [id, list] : lists_) {
      if (!list.empty()) {
        runs[id].push_back(Tape<Sighting>::sorted(spool_, list, by_key_and_time));
        list = std::vector<Sighting>();
      }
    }
    held_ = 0;
  }

  std::map<ListId, std::vector<Tape<Sighting>>> runs;
  KnownEvents known;

private:
  struct Binding {
    PatternBinding pattern;
    ListId last;  ///< Where its last event went.
    std::vector<Sighting>* list = nullptr;
  };
  struct Class {
    bool is_recorded;
    std::vector<Binding> bindings;
  };

  Class bind(const EventClass& type) {
    learn(known, chunk_.first, type);
    Class learnt{!type.is_synthetic()};
    for (std::size_t i = 0; i < patterns_.size(); ++i) {
      if (auto bound = PatternBinding::of(catalog_.sources(), patterns_[i], chunk_.first, type)) {
        learnt.bindings.push_back({std::move(*bound), {i, 0}});
      }
    }
    return learnt;
  }

  void sight(Binding& binding, const Batch& batch, const Row& row) {
    const std::optional<MemberId> id = witness_clock(catalog_, batch, row);
    const std::optional<std::uint64_t> key = binding.pattern.key({&row, &batch});
    if (!id || !key) {
      return;
    }
    if (binding.list == nullptr || binding.last.second != *id) {
      binding.last.second = *id;
      binding.list = &lists_[binding.last];
    }
    binding.list->push_back({*key, row.reading, serials_[row.clock], row.type, row.stream,
                             static_cast<std::uint32_t>(row.error)});
    ++held_;
  }

  const Catalog& catalog_;
  std::span<const Pattern> patterns_;
  std::shared_ptr<Spool> spool_;
  std::size_t room_;
  std::size_t held_ = 0;
  std::pair<std::uint32_t, std::size_t> chunk_{~0U, 0};  // Its source, and its place there.
  std::vector<Serial> serials_;                          // Of the next event, by clock.
  ClassCache<Class> classes_;                            // Of that source.
  std::map<ListId, std::vector<Sighting>> lists_;
};

}  // namespace

std::optional<MemberId> witness_clock(const Catalog& catalog, const Batch& batch, const Row& row) {
  const std::optional<MemberId> id = catalog.member(batch.source, row.clock);
  const bool timed = id && row.error != no_bound && catalog[*id].clock.unit != Clock::Unit::work &&
                     std::in_range<std::uint32_t>(row.error) &&
                     catalog[*id].nominal.duration(row.error) <= nanoseconds_per_second;
  return timed ? id : std::nullopt;
}

void visit_batches(const Catalog& catalog, const std::vector<bool>& wanted, Workers& workers,
                   const std::function<void(const Batch&, unsigned, std::size_t)>& visit) {
  struct Task {
    std::uint32_t source;
    std::size_t number;
    Chunk chunk;
  };
  const Demand demand;
  std::vector<Task> tasks;
  for (std::uint32_t source = 0; source < wanted.size(); ++source) {
    std::size_t number = 0;
    for (Chunk& chunk :
         wanted[source] ? catalog.sources()[source]->chunks(demand) : std::vector<Chunk>{}) {
      tasks.push_back({source, number++, std::move(chunk)});
    }
  }
  std::vector<Batch> batches(workers.size());
  workers.for_each(tasks.size(), [&](std::size_t i, unsigned lane) {
    const Task& task = tasks[i];
    Diagnostics left_for_the_main_pass;
    const std::unique_ptr<Decoder> decoder =
        catalog.sources()[task.source]->open(task.chunk, demand, left_for_the_main_pass);
    Batch& batch = batches[lane];
    for (bool more = true; more; batch.clear()) {
      more = decoder->decode(batch);
      batch.source = task.source;
      visit(batch, lane, task.number);
    }
  });
}

Survey survey(const Catalog& catalog, std::span<const Pattern> patterns,
              std::span<const Pattern> extras, const std::shared_ptr<Spool>& spool,
              Workers& workers) {
  std::vector<bool> wanted(catalog.sources().size());
  for (const Pattern& pattern : patterns) {
    if (const std::optional<std::uint32_t> source = source_of(catalog.sources(), pattern)) {
      wanted[*source] = true;
    } else {
      wanted.assign(wanted.size(), true);
    }
  }
  std::vector<Pattern> all(patterns.begin(), patterns.end());
  all.insert(all.end(), extras.begin(), extras.end());
  std::vector<Surveyor> surveyors;
  surveyors.reserve(workers.size());
  for (unsigned lane = 0; lane < workers.size(); ++lane) {
    surveyors.emplace_back(catalog, all, spool, threshold::events_in_memory / workers.size());
  }
  visit_batches(catalog, wanted, workers,
                [&](const Batch& batch, unsigned lane, std::size_t chunk) {
                  surveyors[lane].take(batch, chunk);
                });
  workers.for_each(surveyors.size(),
                   [&](std::size_t i, unsigned /*lane*/) { surveyors[i].flush(); });

  Survey found{std::vector<Sightings>(all.size())};
  std::map<ListId, std::vector<Tape<Sighting>>> runs;
  for (Surveyor& surveyor : surveyors) {
    for (auto& [id, its_runs] : surveyor.runs) {
      std::ranges::move(its_runs, std::back_inserter(runs[id]));
    }
    for (auto& [event, fields] : surveyor.known) {
      found.known[event].merge(fields);
    }
  }
  std::vector<std::pair<Tape<Sighting>*, std::vector<Tape<Sighting>>*>> merges;
  merges.reserve(runs.size());
  for (auto& [id, its_runs] : runs) {
    merges.emplace_back(&found.sightings[id.first].emplace(id.second, spool).first->second,
                        &its_runs);
  }
  workers.for_each(merges.size(), [&](std::size_t i, unsigned /*lane*/) {
    *merges[i].first = Tape<Sighting>::merged(std::move(*merges[i].second), by_key_and_time);
  });
  return found;
}

}  // namespace tracebraid::match
