#pragma once

#include "clock/graph/graph.hpp"
#include "match/pairing/partners.hpp"

namespace tracebraid::match {

/// A rule at work.
struct Entry {
  Rule rule;
  std::size_t request;  ///< Its place in `Options::matches`.
  bool automatic;
  std::array<std::uint64_t, 2> events{};  ///< How many fit each of its sides.
  bool found_any = false;                 ///< Pairs, or a tie.
};

/// Applies the `--match` rules: finds their events, pairs them, and adds the pairs to the links.
class Matcher {
public:
  /// Throws UsageError for a rule that names nothing, and Error for one that pairs nothing.
  Matcher(const Catalog& catalog, const Options& options, Links& links,
          std::shared_ptr<Spool> spool, Workers& workers, Diagnostics& diagnostics);

  [[nodiscard]] std::span<const Entry> entries() const { return entries_; }
  [[nodiscard]] std::span<Match> matches() { return matches_; }

private:
  void gather_rules(std::span<const Request> requests, Workers& workers);
  void find_events(Links& links, Workers& workers);
  void pair(Match& match, std::function<Time(Time)> hint) const;
  void drop_needless_guesses();
  /// Gives `match` a rule of its own, which names its two sources.
  void narrow_to_sources(Match& match, std::map<std::string, std::size_t>& narrowed);
  void break_ties(const Links& links, Diagnostics& diagnostics);
  void add_to(Links& links);
  void require_pairs(const Request& request, std::size_t index) const;
  void report_automatic_rules(Diagnostics& diagnostics) const;

  const Catalog& catalog_;
  const Options& options_;
  std::shared_ptr<Spool> spool_;
  std::vector<Entry> entries_;
  Survey survey_;  // Two patterns for each entry that a request brought.
  std::vector<Match> matches_;
};

/// A pair as the fit takes it, seen from its left clock.
[[nodiscard]] Observation observation_of(const Catalog& catalog, const Match& match,
                                         const Rule& rule, const Pair& pair);

}  // namespace tracebraid::match
