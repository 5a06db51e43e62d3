// Each column keeps the few hundred smallest hashes of its values. Two such samples show how much
// the whole columns overlap, in little memory and the same for any order of reading.

#include "match/discovery/shared_values.hpp"

#include "clock/fit/statistics.hpp"
#include "match/discovery/names.hpp"
#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

class Sketch {
public:
  explicit Sketch(std::size_t capacity) : capacity_(capacity) {}

  void add(std::uint64_t hash) {
    ++events_;
    if (hash < limit_ && !std::binary_search(hashes_.begin(), hashes_.begin() + settled_, hash)) {
      hashes_.push_back(hash);
      if (hashes_.size() > 2 * settled_) {
        settle();
      }
    }
  }

  void absorb(const Sketch& other) {
    hashes_.insert(hashes_.end(), other.hashes_.begin(), other.hashes_.end());
    limit_ = std::min(limit_, other.limit_);
    events_ += other.events_;
    settle();
  }

  /// After `absorb`: all of the column's hashes that are below `limit()`, in order.
  [[nodiscard]] const std::vector<std::uint64_t>& hashes() const { return hashes_; }
  [[nodiscard]] std::uint64_t limit() const { return limit_; }
  [[nodiscard]] std::size_t count_below(std::uint64_t limit) const {
    return std::ranges::lower_bound(hashes_, limit) - hashes_.begin();
  }
  [[nodiscard]] std::size_t capacity() const { return capacity_; }
  [[nodiscard]] std::uint64_t events() const { return events_; }

private:
  void settle() {
    std::ranges::sort(hashes_);
    hashes_.erase(std::unique(hashes_.begin(), hashes_.end()), hashes_.end());
    limit_ = hashes_.size() > capacity_ ? std::min(limit_, hashes_[capacity_]) : limit_;
    hashes_.resize(count_below(limit_));
    settled_ = hashes_.size();
  }

  std::size_t capacity_;
  std::vector<std::uint64_t> hashes_;
  std::size_t settled_ = 0;  // So many of them are in order.
  std::uint64_t limit_ = ~std::uint64_t{0};
  std::uint64_t events_ = 0;
};

using Sketches = std::map<Column, Sketch>;

/// By source. A hub's values are those of all its devices, so its sample must be that much larger
/// to hold some of each.
std::vector<std::size_t> sketch_capacities(const Catalog& catalog) {
  constexpr double usual = 512;
  constexpr double for_each_device = 64;
  std::vector<double> sizes;
  for (const std::unique_ptr<Source>& source : catalog.sources()) {
    double& size = sizes.emplace_back(1);
    for (const Chunk& chunk : source->chunks({})) {
      size += static_cast<double>(chunk.size);
    }
  }
  const double typical = median(sizes);
  std::vector<std::size_t> capacities;
  capacities.reserve(sizes.size());
  for (const double size : sizes) {
    const double devices = std::min(size / typical, static_cast<double>(sizes.size()));
    capacities.push_back(static_cast<std::size_t>(std::max(usual, for_each_device * devices)));
  }
  return capacities;
}

bool could_be_key(const Field& field) {
  const Kind kind = field.type->kind;
  const bool is_number = kind <= Kind::signed_integer && field.type->labels.empty();
  return field.scope == Scope::payload && (is_number || kind == Kind::text);
}

/// What one worker has seen.
class Sketcher {
public:
  void take(const Catalog& catalog, const Batch& batch, std::size_t capacity) {
    for (const Row& row : batch.rows) {
      const std::optional<MemberId> id = witness_clock(catalog, batch, row);
      if (!id || row.type->is_synthetic()) {
        continue;
      }
      const EventRef event{&row, &batch};
      auto& by_device = classes_.get(
          *row.type, [](const EventClass&) { return std::map<std::uint32_t, Class>(); });
      const auto [entry, is_new] = by_device.try_emplace(catalog[*id].device);
      Class& known = entry->second;
      if (is_new) {
        known = {fields_of(*row.type, catalog[*id], "", capacity), name_slot_of(*row.type)};
      }
      add(event, known.fields);
      if (!known.name_slot) {
        continue;
      }
      const std::string_view name = event.field(*known.name_slot).text();
      auto named = known.by_name.find(name);
      if (named == known.by_name.end() && known.by_name.size() <= threshold::most_event_names &&
          !name.empty()) {
        named =
            known.by_name.emplace(name, fields_of(*row.type, catalog[*id], name, capacity)).first;
      }
      if (named != known.by_name.end()) {
        add(event, named->second);
      }
    }
  }

  Sketches sketches;

private:
  /// With no slot for the events alone.
  using Fields = std::vector<std::pair<std::optional<std::uint32_t>, Sketch*>>;

  struct Class {
    Fields fields;
    std::optional<std::uint32_t> name_slot;
    std::map<std::string, Fields, std::less<>> by_name;
  };

  static std::optional<std::uint32_t> name_slot_of(const EventClass& type) {
    const std::optional<std::uint32_t> slot = type.find("name");
    const bool is_text = slot && type.fields[*slot].type->kind == Kind::text;
    return is_text && role_in_name(type.name) == 0 ? slot : std::nullopt;
  }

  static void add(EventRef event, const Fields& fields) {
    for (const auto& [slot, sketch] : fields) {
      sketch->add(slot ? scrambled(key_of(event.field(*slot))) : 0);
    }
  }

  Fields fields_of(const EventClass& type, const Member& member, std::string_view name,
                   std::size_t capacity) {
    const auto sketch_of = [&](const std::string& field) {
      return &sketches
                  .try_emplace({member.source, member.device, type.name, std::string(name), field},
                               capacity)
                  .first->second;
    };
    Fields fields{{std::nullopt, sketch_of("")}};
    for (std::uint32_t slot = 0; slot < type.fields.size(); ++slot) {
      if (could_be_key(type.fields[slot])) {
        fields.emplace_back(slot, sketch_of(type.fields[slot].name));
      }
    }
    return fields;
  }

  ClassCache<std::map<std::uint32_t, Class>> classes_;
};

Sketches sketch_columns(const Catalog& catalog, Workers& workers) {
  const std::vector<std::size_t> capacities = sketch_capacities(catalog);
  std::vector<Sketcher> sketchers(workers.size());
  visit_batches(catalog, std::vector<bool>(catalog.sources().size(), true), workers,
                [&](const Batch& batch, unsigned lane, std::size_t /*chunk*/) {
                  sketchers[lane].take(catalog, batch, capacities[batch.source]);
                });
  Sketches all;
  for (const Sketcher& sketcher : sketchers) {
    for (const auto& [column, sketch] : sketcher.sketches) {
      all.try_emplace(column, sketch.capacity()).first->second.absorb(sketch);
    }
  }
  return all;
}

/// Keeps each event either whole, or as one for each of its names where those tell what it is.
void split_or_keep_whole(Sketches& sketches) {
  struct Names {
    std::size_t count = 0;
    bool are_telling = false;
  };
  std::map<std::pair<std::uint32_t, std::string>, Names> events;
  for (const auto& [column, sketch] : sketches) {
    if (!column.name.empty() && column.field.empty()) {
      Names& names = events[{column.device, column.event}];
      ++names.count;
      names.are_telling = names.are_telling || column.event == "named_event" ||
                          role_in_name(column.name) != 0 ||
                          pulse_in_name(column.name) != PulseName::none;
    }
  }
  std::erase_if(sketches, [&](const auto& entry) {
    const Column& column = entry.first;
    const Names names = events[{column.device, column.event}];
    const bool is_split = names.are_telling && names.count <= threshold::most_event_names;
    return is_split == column.name.empty() || column.name.find_first_of("\"'") != std::string::npos;
  });
}

/// Of many devices with the same events, keeps the first few and the busiest, which may be a hub.
void keep_typical_devices(Sketches& sketches) {
  constexpr std::size_t first_few = 4;
  struct Device {
    std::set<std::string> labels;
    std::uint64_t events = 0;
  };
  std::map<std::uint32_t, Device> devices;
  for (const auto& [column, sketch] : sketches) {
    if (column.field.empty()) {
      devices[column.device].labels.insert(column.label());
      devices[column.device].events += sketch.events();
    }
  }
  std::map<std::set<std::string>, std::vector<std::uint32_t>> kinds;
  for (const auto& [id, device] : devices) {
    kinds[device.labels].push_back(id);
  }
  std::map<std::uint32_t, bool> stays;
  for (const auto& [labels, ids] : kinds) {
    for (std::size_t i = 0; ids.size() > threshold::most_alike_devices && i < ids.size(); ++i) {
      stays[ids[i]] = i < first_few;
    }
    if (ids.size() > threshold::most_alike_devices) {
      stays[std::ranges::max(ids, {}, [&](std::uint32_t id) { return devices[id].events; })] = true;
    }
  }
  Sketches kept;
  for (auto& [column, sketch] : sketches) {
    const auto verdict = stays.find(column.device);
    if (verdict == stays.end() || verdict->second) {
      Column marked = column;
      marked.is_typical = verdict != stays.end();
      kept.emplace(std::move(marked), std::move(sketch));
    }
  }
  sketches = std::move(kept);
}

struct Candidate {
  double promise;
  const Column* a;
  const Column* b;
};

std::vector<Candidate> overlapping_columns(const Sketches& sketches) {
  // Two fields of one name are this much likelier to be one key.
  constexpr double same_name_odds = 16;
  std::vector<Candidate> candidates;
  std::vector<const Sketches::value_type*> earlier;
  std::map<std::uint64_t, std::vector<std::size_t>> holders;
  for (const auto& entry : sketches) {
    const auto& [column, sketch] = entry;
    if (sketch.hashes().size() < threshold::fewest_values) {
      continue;
    }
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
      if (other.device == column.device || shared[i] < threshold::fewest_shared) {
        continue;
      }
      const std::uint64_t limit = std::min(sketch.limit(), its_sketch.limit());
      const auto fewer =
          static_cast<double>(std::min(sketch.count_below(limit), its_sketch.count_below(limit)));
      if (const auto count = static_cast<double>(shared[i]);
          count >= threshold::least_shared_share * fewer) {
        candidates.push_back({count / static_cast<double>(limit) *
                                  (other.field == column.field ? same_name_odds : 1),
                              &other, &column});
      }
    }
    earlier.push_back(&entry);
  }
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::promise);
  return candidates;
}

std::vector<Candidate> keyless_pulses(const Sketches& sketches) {
  std::vector<Candidate> candidates;
  std::vector<const Column*> earlier;
  for (const auto& [column, sketch] : sketches) {
    const PulseName name = column.field.empty() ? pulse_in_name(column.label()) : PulseName::none;
    if (name == PulseName::none || sketch.events() < threshold::fewest_values ||
        sketch.events() > threshold::most_partners) {
      continue;
    }
    for (const Column* other : earlier) {
      if (other->device != column.device && name_one_pulse(*other, column)) {
        candidates.push_back(
            {static_cast<double>(name) + (other->label() == column.label() ? 0.5 : 0), other,
             &column});
      }
    }
    earlier.push_back(&column);
  }
  std::ranges::stable_sort(candidates, std::greater{}, &Candidate::promise);
  return candidates;
}

}  // namespace

bool name_one_pulse(const Column& a, const Column& b) {
  return std::min(pulse_in_name(a.label()), pulse_in_name(b.label())) >=
         (a.label() == b.label() ? PulseName::edge : PulseName::sync);
}

std::vector<std::pair<Column, Column>> find_shared_values(const Catalog& catalog,
                                                          Workers& workers) {
  Sketches sketches = sketch_columns(catalog, workers);
  split_or_keep_whole(sketches);
  keep_typical_devices(sketches);
  std::set<std::uint32_t> devices;
  for (const auto& [column, sketch] : sketches) {
    devices.insert(column.device);
  }
  std::vector<std::pair<Column, Column>> pairs;
  const auto add_first = [&](std::size_t most, std::span<const Candidate> candidates) {
    for (const Candidate& candidate : candidates.first(std::min(candidates.size(), most))) {
      pairs.emplace_back(*candidate.a, *candidate.b);
    }
  };
  add_first(threshold::most_candidates * std::max<std::size_t>(devices.size() / 4, 1),
            overlapping_columns(sketches));
  add_first(2 * devices.size(), keyless_pulses(sketches));
  return pairs;
}

}  // namespace tracebraid::match
