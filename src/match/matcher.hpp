#pragma once

#include "clock/graph/graph.hpp"
#include "match/pairing/pairing.hpp"
#include "model/braid.hpp"

namespace tracebraid::match {

/// Applies the `--match` rules: finds their events, pairs them, and adds the pairs to the links.
class Matcher {
public:
  /// Throws UsageError for a rule that names nothing, and Error for one that pairs nothing.
  Matcher(const Catalog& catalog, const Options& options, Links& links, Workers& workers,
          Diagnostics& diagnostics);

  /// Fills in the rules, and the messages that the fits have kept.
  void conclude(const Graph& graph, Alignment& alignment, ClockReport& report) const;

private:
  struct Entry {
    Rule rule;
    std::size_t request;  ///< Its place in `Options::matches`.
    bool automatic;
  };

  /// The pairs that one rule gives between two clocks.
  struct Match {
    std::size_t entry;
    MemberId from;
    MemberId to;
    std::span<const Sighting> left;
    std::span<const Sighting> right;
    Pairing pairing;
    LinkId link = 0;
    std::size_t first_observation = 0;
  };

  void gather_rules(std::span<const Request> requests, Workers& workers);
  void list_matches();
  void pair(Match& match, std::function<Time(Time)> hint) const;
  void drop_strangers();
  void drop_needless_guesses();
  void break_ties(const Links& links);
  void add_to(Links& links);
  [[nodiscard]] bool found_any(std::size_t entry) const;
  void require_pairs(const Request& request, std::size_t index) const;
  void comment(std::span<const Request> requests, Diagnostics& diagnostics) const;
  /// For each event on the right side, when its last sender sent. Empty if only one clock sends.
  [[nodiscard]] std::vector<Time> latest_sendings(const Graph& graph, const Match& arrivals) const;
  void add_messages(const Graph& graph, const Match& match, std::uint32_t rule,
                    std::vector<Message>& messages, ClockReport::Rule& summary) const;

  const Catalog& catalog_;
  const Options& options_;
  std::vector<Entry> entries_;
  Survey survey_;  // Two patterns for each entry.
  std::vector<Match> matches_;
};

}  // namespace tracebraid::match
