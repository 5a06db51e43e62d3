// That two captures hold the same packet does not say which saw it first, since their clocks differ
// by an unknown offset. But say that packets from x to y are stamped 5.2 s later in B than in A,
// and those from y to x, at about the same time, 5.0 s later. The offset is the same for both, so
// it lies between: x is on A's side, and the round trip between the captures takes 0.2 s.
//
// Each direction of each conversation then becomes an ordinary rule, with the addresses that each
// capture sees, so that a NAT between them does no harm.

#include "match/discovery/packets.hpp"

#include <fmt/core.h>

#include "base/escape.hpp"
#include "clock/fit/statistics.hpp"
#include "match/discovery/packet_sample.hpp"

namespace tracebraid::match {
namespace {

/// Fewer shared packets may be chance.
constexpr std::size_t fewest_shared_packets = 3;
/// For two captures. Every packet is tried against each rule, and the busiest give the evidence.
constexpr std::size_t most_packet_rules = 64;
/// The share of a conversation's packets that must agree on its way.
constexpr double least_agreement = 0.75;

struct PacketRules {
  std::vector<Rule> rules;
  std::optional<Rule> undirected;  // For shared traffic whose way nothing tells: one of its ways.
};

/// A time in the first capture, and how much later the second has the packet.
struct Lag {
  Time time;
  Time lag;

  auto operator<=>(const Lag&) const = default;
};

/// What the packets of one traffic, as each of two captures sees it, have in common.
struct Shared {
  std::vector<Lag> lags;
  std::array<bool, rewritable_fields.size()> is_kept{true, true, true};
  std::int64_t ttl_votes = 0;  // Positive if it falls from the first capture to the second.

  void add(const SampledPacket& first, const SampledPacket& second) {
    lags.push_back({first.time, saturated(Int128{second.time} - first.time)});
    for (std::size_t i = 0; i < is_kept.size(); ++i) {
      is_kept[i] = is_kept[i] && first.rewritable[i] && first.rewritable[i] == second.rewritable[i];
    }
    ttl_votes += int{first.ttl > second.ttl} - int{first.ttl < second.ttl};
  }
};

using Route = std::pair<Traffic, Traffic>;
/// Source and destination in the first capture, and in the second.
using Addresses = std::array<std::string_view, 4>;

Addresses addresses_of(const Route& route) {
  return {route.first.source, route.first.destination, route.second.source,
          route.second.destination};
}

/// Packets of other addresses are the same only if there is no choice.
void share(const std::map<Traffic, SampledPacket>& firsts,
           const std::map<Traffic, SampledPacket>& seconds, std::map<Route, Shared>& routes) {
  const bool is_only = firsts.size() == 1 && seconds.size() == 1;
  for (const auto& [a, first] : firsts) {
    const auto begin =
        is_only ? seconds.begin() : seconds.lower_bound({a.event, a.source, a.destination});
    for (auto at = begin; at != seconds.end(); ++at) {
      const auto& [b, second] = *at;
      if (a.event != b.event ||
          !(is_only || (a.source == b.source && a.destination == b.destination))) {
        break;
      }
      if (!first.is_repeated && !second.is_repeated && a.keys == b.keys) {
        routes[{a, b}].add(first, second);
      }
    }
  }
}

/// The lag that a packet of `lags` would have had at `time`.
double lag_at(std::span<const Lag> lags, Time time, Time base) {
  const auto after = std::ranges::upper_bound(lags, time, {}, &Lag::time);
  if (after == lags.begin() || after == lags.end()) {
    return minus((after == lags.begin() ? lags.front() : lags.back()).lag, base);
  }
  const Lag& before = after[-1];
  return minus(before.lag, base) +
         minus(after->lag, before.lag) * minus(time, before.time) / minus(after->time, before.time);
}

/// 1 if `out` passes the first capture first, -1 if `back` does, and 0 if they disagree.
int way_between(std::span<const Lag> out, std::span<const Lag> back, double tick) {
  std::vector<double> trips;
  trips.reserve(back.size());
  for (const Lag& reply : back) {
    trips.push_back(lag_at(out, reply.time, reply.lag));
  }
  const int way = median(trips) < 0 ? -1 : 1;
  const auto agreeing =
      std::ranges::count_if(trips, [&](double trip) { return way * trip >= -tick; });
  return static_cast<double>(agreeing) >= least_agreement * static_cast<double>(trips.size()) ? way
                                                                                              : 0;
}

/// The traffic that two captures share.
class CapturePair {
public:
  CapturePair(const Catalog& catalog, const PacketSample& first, const PacketSample& second)
      : names_{catalog.sources()[first.source]->description.name,
               catalog.sources()[second.source]->description.name},
        tick_(first.tick + second.tick) {
    for (const auto& [hash, firsts] : first.packets) {
      if (const auto seconds = second.packets.find(hash); seconds != second.packets.end()) {
        share(firsts, seconds->second, routes_);
      }
    }
    std::erase_if(routes_,
                  [](const auto& each) { return each.second.lags.size() < fewest_shared_packets; });
    for (const auto& [route, shared] : routes_) {
      std::vector<Lag>& lags = lags_[addresses_of(route)];
      lags.insert(lags.end(), shared.lags.begin(), shared.lags.end());
    }
    for (auto& [addresses, lags] : lags_) {
      std::ranges::sort(lags);
    }
  }

  void add_rules(PacketRules& found) const {
    std::multimap<std::size_t, const Route*, std::greater<>> busiest;
    for (const auto& [route, shared] : routes_) {
      busiest.emplace(shared.lags.size(), &route);
    }
    const std::size_t limit = found.rules.size() + most_packet_rules;
    for (const auto& [count, route] : busiest) {
      const int its_way = found.rules.size() < limit ? way(*route) : 0;
      if (its_way != 0) {
        found.rules.push_back(rule_for(*route, its_way));
      } else if (!found.undirected) {
        found.undirected = rule_for(*route, 1);
      }
    }
  }

private:
  [[nodiscard]] int way(const Route& route) const {
    const Addresses out = addresses_of(route);
    const Addresses back{out[1], out[0], out[3], out[2]};
    if (out != back && lags_.contains(back)) {
      // Both halves are judged from one side, so that their ways are always opposite.
      const int way =
          way_between(lags_.at(std::min(out, back)), lags_.at(std::max(out, back)), tick_);
      return out < back ? way : -way;
    }
    const Shared& shared = routes_.at(route);
    if (std::abs(shared.ttl_votes) == std::ssize(shared.lags)) {
      return shared.ttl_votes > 0 ? 1 : -1;
    }
    const std::string ways = route.first.direction + route.second.direction;
    return ways == "outin" ? 1 : ways == "inout" ? -1 : 0;
  }

  [[nodiscard]] static Pattern pattern_for(const std::string& capture, const Traffic& traffic,
                                           const Shared& shared) {
    Pattern pattern{capture + "/" + traffic.event, traffic.keys};
    for (const auto& [field, value] : {std::pair("src", traffic.source),
                                       {"dst", traffic.destination},
                                       {"direction", traffic.direction}}) {
      if (!value.empty()) {
        pattern.conditions.push_back({field, condition_value(value)});
      }
    }
    for (std::size_t i = 0; i < rewritable_fields.size(); ++i) {
      if (shared.is_kept[i] && std::ranges::count(traffic.keys, rewritable_fields[i]) == 0) {
        pattern.keys.emplace_back(rewritable_fields[i]);
      }
    }
    return pattern;
  }

  [[nodiscard]] Rule rule_for(const Route& route, int its_way) const {
    const Shared& shared = routes_.at(route);
    Rule rule{.left = pattern_for(names_[0], route.first, shared),
              .right = pattern_for(names_[1], route.second, shared),
              .once = true,
              .is_joint = true};
    if (its_way < 0) {
      std::swap(rule.left, rule.right);
    }
    return rule;
  }

  std::array<std::string, 2> names_;
  double tick_;
  std::map<Route, Shared> routes_;
  std::map<Addresses, std::vector<Lag>> lags_;  // In order of time.
};

PacketRules discover_packet_rules(const Catalog& catalog, Workers& workers) {
  const std::vector<PacketSample> samples = sample_packets(catalog, workers);
  PacketRules found;
  for (std::size_t first = 0; first < samples.size(); ++first) {
    for (std::size_t second = first + 1; second < samples.size(); ++second) {
      CapturePair(catalog, samples[first], samples[second]).add_rules(found);
    }
  }
  return found;
}

/// A segment leaves the kernel before any capture has it, and a capture has it before the other
/// kernel does. Ports are no keys, for a NAT's sake. Nor are the socket events' flags, whose layout
/// differs between their releases.
std::vector<Rule> kernel_segment_rules() {
  const auto header = [](const char* field) {
    return std::string("network_header.transport_header.") + field;
  };
  const std::vector<std::string> device{header("seq"), header("ack_seq"), header("flags")};
  const std::vector<std::string> socket{"seq", "ack_seq"};
  const Pattern with_flags{"tcp", {"seq", "ack", "flags"}};
  const Pattern without_flags{"tcp", {"seq", "ack"}};
  return {{.left = {"net_dev_queue", device}, .right = with_flags, .once = true},
          {.left = with_flags, .right = {"net*if_receive_skb", device}, .once = true},
          {.left = {"inet_sock_local_out", socket},
           .right = without_flags,
           .once = true,
           .fallback = true},
          {.left = without_flags,
           .right = {"inet_sock_local_in", socket},
           .once = true,
           .fallback = true}};
}

[[noreturn]] void refuse_packets(const PacketRules& found, std::ptrdiff_t captures) {
  const std::string reason = captures < 2 ? "it needs two captures"
                             : found.undirected
                                 ? fmt::format(
                                       "nothing tells which way the shared packets went. Say so, "
                                       "by this rule or its reverse: --match '{}'",
                                       to_string(*found.undirected))
                                 : "no two captures share packets that each holds only once";
  throw Error(printable("--match packets matches nothing: " + reason));
}

}  // namespace

std::vector<Rule> rules_for_captures(const Catalog& catalog, const Request& request,
                                     Workers& workers) {
  const std::ptrdiff_t captures = std::ranges::count_if(
      catalog.sources(), [](const auto& source) { return is_capture(*source); });
  PacketRules found;
  if (request.text == "packets" || request.automatic) {
    found = discover_packet_rules(catalog, workers);
  }
  if (request.text == "packets" && found.rules.empty()) {
    refuse_packets(found, captures);
  }
  if ((request.text == "tcp" || request.automatic) && captures != 0) {
    std::ranges::move(kernel_segment_rules(), std::back_inserter(found.rules));
  }
  return std::move(found.rules);
}

}  // namespace tracebraid::match
