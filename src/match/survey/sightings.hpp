#pragma once

#include <map>
#include <set>

#include "base/bytes.hpp"
#include "base/workers.hpp"
#include "clock/evidence/catalog.hpp"
#include "match/rules/rule.hpp"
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
  /// The fields of every event that was seen, by source and name, to explain a rule that fails.
  std::map<std::pair<std::uint32_t, std::string>, std::set<std::string>> fields;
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

/// A number that equal values share, whatever their width, sign or format.
[[nodiscard]] std::uint64_t key_of(ValueRef value);

/// Scatters the bits of a number, one to one.
[[nodiscard]] constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 32U) * hash_multiplier + 1;
  value = (value ^ value >> 29U) * 0xD6E8FEB86659FD93U;
  return value ^ value >> 32U;
}

}  // namespace tracebraid::match
