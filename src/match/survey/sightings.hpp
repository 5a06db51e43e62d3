#pragma once

#include <map>

#include "base/workers.hpp"
#include "clock/evidence/catalog.hpp"
#include "clock/store/tape.hpp"
#include "match/rules/binding.hpp"

namespace tracebraid::match {

// Matching speaks the language of the clocks that it serves.
using namespace clock;
using clock::Member;

/// An event that fits a pattern.
struct Sighting {
  std::uint64_t key;
  Reading reading;
  Serial serial;
  const EventClass* type;
  std::uint32_t stream;
  std::uint32_t doubt;  ///< The bound that the decoder gave it, in ticks.
};

/// For each clock, in order of key and then of time.
using Sightings = std::map<MemberId, Tape<Sighting>>;

struct Survey {
  std::vector<Sightings> sightings;  ///< By pattern.
  KnownEvents known;                 ///< To explain a rule that fails.
};

/// Decodes the sources once, and keeps the events that fit each pattern. `extras` follow `patterns`
/// in the result, and no source is decoded for their sake alone.
[[nodiscard]] Survey survey(const Catalog& catalog, std::span<const Pattern> patterns,
                            std::span<const Pattern> extras, const std::shared_ptr<Spool>& spool,
                            Workers& workers);

/// Calls `visit(batch, lane, chunk)` on all workers, for every batch of the `wanted` sources. The
/// batches of one chunk come in order, on one lane.
void visit_batches(const Catalog& catalog, const std::vector<bool>& wanted, Workers& workers,
                   const std::function<void(const Batch&, unsigned, std::size_t)>& visit);

/// The clock of an event that can serve as evidence: its time is known to within a second.
[[nodiscard]] std::optional<MemberId> witness_clock(const Catalog& catalog, const Batch& batch,
                                                    const Row& row);

}  // namespace tracebraid::match
