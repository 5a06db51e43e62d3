#include "match/pairing/partners.hpp"

#include <queue>

#include "match/thresholds.hpp"

namespace tracebraid::match {
namespace {

using ClockPairs = std::set<std::pair<MemberId, MemberId>>;

/// The clock with the most events.
MemberId busiest(const Sightings& sightings, std::span<const MemberId> among) {
  return std::ranges::max(among, {}, [&](MemberId id) { return sightings.at(id).size(); });
}

void add_combinations(std::span<const MemberId> senders, std::span<const MemberId> receivers,
                      ClockPairs& found) {
  for (const MemberId from : senders) {
    for (const MemberId to : receivers) {
      found.emplace(from, to);
    }
  }
}

/// Reads all tapes together, key by key, so that a thousand devices need no million passes.
ClockPairs sharing_a_key(const Sightings& left, const Sightings& right) {
  struct Reader {
    std::size_t side;
    MemberId clock;
    Tape<Sighting>::Cursor cursor;
  };
  using Entry = std::pair<std::uint64_t, std::size_t>;
  std::vector<Reader> readers;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> next;
  for (std::size_t side = 0; side < 2; ++side) {
    for (const auto& [id, events] : side == 0 ? left : right) {
      readers.push_back({side, id, events.begin()});
      next.emplace(readers.back().cursor->key, readers.size() - 1);
    }
  }
  ClockPairs found;
  std::array<std::vector<MemberId>, 2> holders;
  while (!next.empty()) {
    const std::uint64_t key = next.top().first;
    auto& [senders, receivers] = holders;
    senders.clear();
    receivers.clear();
    while (!next.empty() && next.top().first == key) {
      const std::size_t i = next.top().second;
      next.pop();
      Reader& reader = readers[i];
      holders[reader.side].push_back(reader.clock);
      while (!(++reader.cursor).done() && reader.cursor->key == key) {
      }
      if (!reader.cursor.done()) {
        next.emplace(reader.cursor->key, i);
      }
    }
    if (senders.size() * receivers.size() <= threshold::most_pairs_of_devices) {
      add_combinations(senders, receivers, found);
    } else {
      add_combinations(std::array{busiest(left, senders)}, receivers, found);
      add_combinations(senders, std::array{busiest(right, receivers)}, found);
    }
  }
  return found;
}

ClockPairs all_combinations(const Sightings& left, const Sightings& right) {
  ClockPairs found;
  for (const auto& [from, sent] : left) {
    for (const auto& [to, received] : right) {
      found.emplace(from, to);
    }
  }
  return found;
}

bool is_doubtful(const Pairing& pairing) {
  const Rhythm rhythm = pairing.rhythm;
  return pairing.tie ||
         (rhythm.spacing > 0 && rhythm.jitter > threshold::aimless_share * rhythm.spacing);
}

}  // namespace

std::vector<std::pair<Side, Side>> find_partners(const Catalog& catalog, const Sightings& left,
                                                 const Sightings& right, const Rule& rule) {
  // Two devices that talk both ways are paired sooner than they are searched.
  const bool are_few = left.size() * right.size() <= 4 && !rule.broadcast;
  const ClockPairs candidates =
      are_few ? all_combinations(left, right) : sharing_a_key(left, right);
  const auto crosses = [&](std::pair<MemberId, MemberId> clocks) {
    return catalog[clocks.first].device != catalog[clocks.second].device;
  };
  const bool symmetric = rule.simultaneous && rule.left == rule.right;
  const bool stays_home =
      rule.broadcast && !rule.simultaneous && std::ranges::none_of(candidates, crosses);
  std::vector<std::pair<Side, Side>> partners;
  for (const auto& [from, to] : candidates) {
    if ((crosses({from, to}) || stays_home) && (!symmetric || from < to)) {
      partners.push_back({{from, &left.at(from)}, {to, &right.at(to)}});
    }
  }
  return partners;
}

std::vector<std::vector<Match*>> by_receiver(std::span<Match> matches) {
  std::vector<std::vector<Match*>> groups;
  std::map<const void*, std::size_t> places;
  for (Match& match : matches) {
    const std::size_t place = places.try_emplace(match.right.events, groups.size()).first->second;
    groups.resize(places.size());
    groups[place].push_back(&match);
  }
  return groups;
}

void drop_strangers(const Catalog& catalog, std::span<Match* const> rivals,
                    const std::shared_ptr<Spool>& spool) {
  if (rivals.size() < 2 || std::ranges::none_of(rivals, [](const Match* match) {
        return is_doubtful(match->pairing);
      })) {
    return;
  }
  // For each arrival, the jitter of the calmest sender that claims it.
  std::vector<float> calmest(rivals[0]->right.events->size(), HUGE_VALF);
  for (const Match* match : rivals) {
    for (const Pair& pair : match->pairing.pairs) {
      calmest[pair.arrival] =
          std::min(calmest[pair.arrival], static_cast<float>(match->pairing.rhythm.jitter));
    }
  }
  for (Match* match : rivals) {
    const Pairing& pairing = match->pairing;
    if (!is_doubtful(pairing)) {
      continue;
    }
    const double tick = catalog.resolution(match->left.clock);
    const auto is_free = [&](float jitter) {
      return !(threshold::calmer_sender_factor * (jitter + tick) < pairing.rhythm.jitter);
    };
    // A tie has no pairs, so it is judged by how many arrivals are left for it.
    std::size_t own = pairing.tie ? std::ranges::count_if(calmest, is_free) : 0;
    for (const Pair& pair : pairing.pairs) {
      own += is_free(calmest[pair.arrival]) ? 1 : 0;
    }
    if (4 * own < (pairing.tie ? std::min(match->left.events->size(), calmest.size())
                               : pairing.pairs.size())) {
      match->pairing = Pairing(spool);
    }
  }
}

}  // namespace tracebraid::match
