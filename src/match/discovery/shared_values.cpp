// Each column keeps the few hundred smallest hashes of its values. Two such samples show how much
// the whole columns overlap, in little memory and the same for any order of reading.

#include "match/discovery/discover.hpp"

namespace tracebraid::match {
namespace {

class Sketch {
public:
  void add(std::uint64_t hash) {
    if (hash < limit_) {
      const auto place = std::ranges::lower_bound(hashes_, hash);
      if (place == hashes_.end() || *place != hash) {
        hashes_.insert(place, hash);
      }
      if (hashes_.size() > capacity) {
        limit_ = hashes_.back();
        hashes_.pop_back();
      }
    }
  }

  void absorb(const Sketch& other) {
    for (const std::uint64_t hash : other.hashes_) {
      add(hash);
    }
    add(other.limit_);
  }

  /// All of the column's hashes that are below `limit()`, in order.
  [[nodiscard]] const std::vector<std::uint64_t>& hashes() const { return hashes_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  [[nodiscard]] std::size_t count_below(std::uint64_t limit) const {
    return std::ranges::lower_bound(hashes_, limit) - hashes_.begin();
  }

private:
  static constexpr std::size_t capacity = 512;

  std::vector<std::uint64_t> hashes_;
  std::uint64_t limit_ = ~std::uint64_t{0};
};

using Sketches = std::map<Column, Sketch>;

constexpr std::size_t fewest_values = 16;

bool could_be_key(const Field& field) {
  const Kind kind = field.type->kind;
  const bool is_number = kind <= Kind::signed_integer && field.type->labels.empty();
  return field.scope == Scope::payload && (is_number || kind == Kind::text);
}

/// What one worker has seen.
class Sketcher {
public:
  void take(const Catalog& catalog, const Batch& batch) {
    for (const Row& row : batch.rows) {
      if (const std::optional<MemberId> id = witness_clock(catalog, batch, row)) {
        for (const auto& [slot, sketch] : fields_of(*row.type, catalog[*id])) {
          sketch->add(scrambled(key_of(EventRef{&row, &batch}.field(slot))));
        }
      }
    }
  }

  Sketches sketches;

private:
  using Fields = std::vector<std::pair<std::uint32_t, Sketch*>>;

  const Fields& fields_of(const EventClass& type, const Member& member) {
    auto& by_device =
        fields_.get(type, [](const EventClass&) { return std::map<std::uint32_t, Fields>(); });
    const auto [entry, is_new] = by_device.try_emplace(member.device);
    for (std::uint32_t slot = 0; is_new && !type.is_synthetic() && slot < type.fields.size();
         ++slot) {
      if (const Field& field = type.fields[slot]; could_be_key(field)) {
        entry->second.emplace_back(
            slot, &sketches[{member.source, member.device, type.name, field.name}]);
      }
    }
    return entry->second;
  }

  ClassCache<std::map<std::uint32_t, Fields>> fields_;
};

Sketches sketch_columns(const Catalog& catalog, Workers& workers) {
  std::vector<Sketcher> sketchers(workers.size());
  visit_batches(catalog, std::vector<bool>(catalog.sources().size(), true), workers,
                [&](const Batch& batch, unsigned lane) { sketchers[lane].take(catalog, batch); });
  Sketches all;
  for (const Sketcher& sketcher : sketchers) {
    for (const auto& [column, sketch] : sketcher.sketches) {
      all[column].absorb(sketch);
    }
  }
  std::erase_if(all,
                [](const auto& entry) { return entry.second.hashes().size() < fewest_values; });
  return all;
}

}  // namespace

std::vector<std::pair<Column, Column>> find_shared_values(const Catalog& catalog,
                                                          Workers& workers) {
  constexpr std::size_t fewest_shared = 8;
  constexpr std::size_t most_candidates = 96;
  const Sketches sketches = sketch_columns(catalog, workers);

  struct Candidate {
    bool same_name;
    double values;
    const Column* a;
    const Column* b;
  };
  std::vector<Candidate> candidates;
  std::vector<const Sketches::value_type*> earlier;
  std::map<std::uint64_t, std::vector<std::size_t>> holders;
  for (const auto& entry : sketches) {
    const auto& [column, sketch] = entry;
    std::vector<std::size_t> shared(earlier.size());
    for (const std::uint64_t hash : sketch.hashes()) {
      std::vector<std::size_t>& others = holders[hash];
      for (const std::size_t other : others) {
        ++shared[other];
      }
      others.push_back(earlier.size());
    }
    for (std::size_t i = 0; i < earlier.size(); ++i) {
      const auto& [other, its_sketch] = *earlier[i];
      const std::uint64_t limit = std::min(sketch.limit(), its_sketch.limit());
      if (other.device != column.device && shared[i] >= fewest_shared &&
          5 * shared[i] >= std::min(sketch.count_below(limit), its_sketch.count_below(limit))) {
        candidates.push_back({other.field == column.field,
                              static_cast<double>(shared[i]) / static_cast<double>(limit), &other,
                              &column});
      }
    }
    earlier.push_back(&entry);
  }

  std::ranges::stable_sort(candidates, std::greater{}, [](const Candidate& candidate) {
    return candidate.values * (candidate.same_name ? 16 : 1);
  });
  std::vector<std::pair<Column, Column>> pairs;
  for (std::size_t i = 0; i < std::min(candidates.size(), most_candidates); ++i) {
    pairs.emplace_back(*candidates[i].a, *candidates[i].b);
  }
  return pairs;
}

}  // namespace tracebraid::match
