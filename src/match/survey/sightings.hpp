#pragma once

#include <map>

#include "base/workers.hpp"
#include "clock/evidence/catalog.hpp"
#include "match/rules/binding.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::match {

// Matching speaks the language of the clocks that it serves.
using namespace clock;
using clock::Member;

/// An event that fits a pattern.
struct Sighting {
  std::uint64_t key;
  Time time;  ///< On its node.
  Reading reading;
  const EventClass* type;
  std::uint32_t stream;
  std::uint32_t doubt;  ///< The bound on `time` that the decoder gave it.
};

/// For each clock, in order of key and then of time.
using Sightings = std::map<MemberId, std::vector<Sighting>>;

struct Survey {
  std::vector<Sightings> sightings;  ///< By pattern.
  KnownEvents fields;
};

/// Decodes the sources once, and keeps the events that fit each pattern.
[[nodiscard]] Survey survey(const Catalog& catalog, std::span<const Pattern> patterns,
                            Workers& workers);

/// Why `pattern` was never sighted, with the nearest names that the sources do have.
[[nodiscard]] std::string explain_absence(const Catalog& catalog, const Survey& survey,
                                          const Pattern& pattern);

/// Calls `visit(batch, lane)` on all workers, for every batch of the `wanted` sources.
void visit_batches(const Catalog& catalog, const std::vector<bool>& wanted, Workers& workers,
                   const std::function<void(const Batch&, unsigned)>& visit);

/// The clock of an event that can serve as evidence: its time is known to within a second.
[[nodiscard]] std::optional<MemberId> witness_clock(const Catalog& catalog, const Batch& batch,
                                                    const Row& row);

}  // namespace tracebraid::match
