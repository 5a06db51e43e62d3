#include "formats/pcap/time_servers.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/units.hpp"
#include "formats/pcap/address.hpp"

namespace tracebraid::pcap {
namespace {

/// A client asks a handful. More come only from a scan or from damage.
constexpr std::size_t most_servers = 64;
/// For each server and direction: far more than a fit gains from.
constexpr std::size_t most_exchanges = 16'384;
/// An answer comes before so many further questions do.
constexpr std::size_t most_waiting = 4096;

/// RFC 5905, figure 8.
namespace ntp {
constexpr std::size_t size = 48;
constexpr std::size_t stratum = 1;
constexpr std::size_t precision = 3;
constexpr std::size_t origin = 24;
constexpr std::size_t receive = 32;
constexpr std::size_t transmit = 40;
}  // namespace ntp

/// IEEE 1588-2008, clause 13.
namespace ptp {
constexpr std::size_t domain = 4;
constexpr std::size_t flags = 6;
constexpr std::size_t correction = 8;
constexpr std::size_t source_port = 20;
constexpr std::size_t sequence = 30;
constexpr std::size_t timestamp = 34;
constexpr std::size_t requesting_port = 44;
constexpr std::size_t utc_offset = 44;
constexpr std::size_t identity_size = 8;
constexpr std::size_t port_size = 10;
constexpr std::size_t stamped_size = 44;
constexpr std::size_t response_size = 54;
constexpr std::uint16_t two_step = 0x0200;
constexpr std::uint16_t utc_offset_valid = 0x0004;
constexpr std::uint16_t ptp_timescale = 0x0008;
enum Type : std::uint8_t { sync = 0, delay_req = 1, follow_up = 8, delay_resp = 9, announce = 11 };
}  // namespace ptp

/// Its seconds count from 1900 and wrap in 2036. This reads them as from 1970 to 2106.
Reading ntp_time(Bytes message, std::size_t offset) {
  constexpr std::uint32_t seconds_to_1970 = 2'208'988'800;
  const std::uint32_t seconds = load_big<std::uint32_t>(&message[offset]) - seconds_to_1970;
  const std::uint64_t fraction = load_big<std::uint32_t>(&message[offset + 4]);
  return Reading{seconds * std::uint64_t{nanoseconds_per_second} +
                 (fraction * nanoseconds_per_second >> 32U)};
}

/// None for a stamp that was left empty or is out of range.
std::optional<Reading> ptp_time(Bytes message, std::int64_t correction) {
  const std::uint64_t seconds = load_big<std::uint64_t>(&message[ptp::timestamp]) >> 16U;
  const Int128 stamp = Int128{seconds} * nanoseconds_per_second +
                       load_big<std::uint32_t>(&message[ptp::timestamp + 6]);
  return stamp != 0 && stamp + correction >= 0 && stamp + correction <= end_of_time
             ? std::optional(Reading{static_cast<std::uint64_t>(stamp + correction)})
             : std::nullopt;
}

}  // namespace

void TimeServers::Series::add(Stamped stamped) {
  if (offered_++ % stride_ != 0) {
    return;
  }
  items_.push_back(stamped);
  if (items_.size() == most_exchanges) {
    for (std::size_t i = 0; i < most_exchanges / 2; ++i) {
      items_[i] = items_[2 * i];
    }
    items_.resize(most_exchanges / 2);
    stride_ *= 2;
  }
}

void TimeServers::add(const Layers& packet, Reading captured) {
  if (packet.protocol == Protocol::ntp && packet.payload.size() >= ntp::size) {
    add_ntp(packet, captured);
  } else if (packet.protocol == Protocol::ptp && !packet.kind.empty() &&
             packet.payload.size() >= ptp::stamped_size) {
    add_ptp(packet.payload, captured);
  }
}

void TimeServers::add_ntp(const Layers& packet, Reading captured) {
  const Bytes message = packet.payload;
  const auto key = [&](Bytes client, Bytes its_server, std::size_t stamp) {
    return fmt::format("{}{}{}", as_text(client), as_text(its_server),
                       as_text(message.subspan(stamp, 8)));
  };
  if (packet.kind == "client" || packet.kind == "active") {
    wait(key(packet.source, packet.destination, ntp::transmit), {captured});
    return;
  }
  // A refusal has stratum 0, and its stamps mean nothing.
  if ((packet.kind != "server" && packet.kind != "passive") || message[ntp::stratum] == 0) {
    return;
  }
  const auto request = answer(key(packet.destination, packet.source, ntp::origin));
  const std::string address = address_text(packet.source);
  const bool is_loopback = address.starts_with("127.") || address == "::1";
  if (Server* its = request ? server("ntp:" + address, !is_loopback) : nullptr) {
    const int precision = std::min<int>(static_cast<std::int8_t>(message[ntp::precision]), 0);
    its->clock.absolute = true;
    its->clock.precision = std::max(
        its->clock.precision, static_cast<std::uint64_t>(std::ceil(std::ldexp(1e9, precision))));
    its->received.add({ntp_time(message, ntp::receive), request->captured});
    its->sent.add({ntp_time(message, ntp::transmit), captured});
  }
}

// A correction is the time spent in switches so far. What a request had gathered when it was
// captured lies before the capture, and so comes off that of its response.
void TimeServers::add_ptp(Bytes message, Reading captured) {
  const std::uint8_t type = message[0] & 0x0FU;
  const auto flags = load_big<std::uint16_t>(&message[ptp::flags]);
  const auto correction =
      static_cast<std::int64_t>(load_big<std::uint64_t>(&message[ptp::correction])) >> 16;
  const auto key = [&](std::uint8_t awaited, std::size_t port) {
    return fmt::format("{} {} {}{}", awaited, message[ptp::domain],
                       as_text(message.subspan(port, ptp::port_size)),
                       as_text(message.subspan(ptp::sequence, 2)));
  };
  const auto master = [&] {
    return server(fmt::format("ptp:{}:{}", message[ptp::domain],
                              address_text(message.subspan(ptp::source_port, ptp::identity_size))),
                  true);
  };
  const auto note = [&](Series Server::*series, Reading seen, std::int64_t later_by) {
    const std::optional<Reading> stamp = ptp_time(message, later_by);
    if (Server* its = stamp ? master() : nullptr) {
      (its->*series).add({*stamp, seen});
    }
  };
  constexpr std::uint16_t tells_utc = ptp::utc_offset_valid | ptp::ptp_timescale;
  if (type == ptp::delay_req || (type == ptp::sync && (flags & ptp::two_step) != 0)) {
    wait(key(type, ptp::source_port), {captured, correction});
  } else if (type == ptp::sync) {
    note(&Server::sent, captured, correction);
  } else if (type == ptp::follow_up) {
    if (const auto sync = answer(key(ptp::sync, ptp::source_port))) {
      note(&Server::sent, sync->captured, sync->correction + correction);
    }
  } else if (message.size() < ptp::response_size) {
    return;
  } else if (type == ptp::delay_resp) {
    if (const auto request = answer(key(ptp::delay_req, ptp::requesting_port))) {
      note(&Server::received, request->captured, request->correction - correction);
    }
  } else if (Server* its =
                 type == ptp::announce && (flags & tells_utc) == tells_utc ? master() : nullptr) {
    its->clock.absolute = true;
    its->clock.offset_seconds =
        -sign_extend(load_big<std::uint16_t>(&message[ptp::utc_offset]), 16);
  }
}

TimeServers::Server* TimeServers::server(const std::string& name, bool is_unique) {
  if (servers_.size() == most_servers && !servers_.contains(name)) {
    return nullptr;
  }
  Server& its = servers_[name];
  its.clock.name = name;
  its.clock.identity = is_unique ? name : "";
  return &its;
}

// Of two messages with one key the first stays: it is the earlier that must precede the answer.
void TimeServers::wait(const std::string& key, Waiting message) {
  if (waiting_.size() == most_waiting) {
    waiting_longer_ = std::exchange(waiting_, {});
  }
  waiting_.try_emplace(key, message);
}

std::optional<TimeServers::Waiting> TimeServers::answer(const std::string& key) {
  for (auto* messages : {&waiting_longer_, &waiting_}) {
    if (const auto found = messages->extract(key)) {
      return found.mapped();
    }
  }
  return std::nullopt;
}

void TimeServers::describe(SourceDescription& description) const {
  for (const auto& [name, its] : servers_) {
    if (its.sent.items().empty() && its.received.items().empty()) {
      continue;
    }
    const auto clock = static_cast<ClockIndex>(description.clocks.size());
    description.clocks.push_back(its.clock);
    for (const Stamped& stamped : its.sent.items()) {
      description.exchanges.push_back({{clock, stamped.server}, {capture_clock, stamped.captured}});
    }
    for (const Stamped& stamped : its.received.items()) {
      description.exchanges.push_back({{capture_clock, stamped.captured}, {clock, stamped.server}});
    }
  }
}

}  // namespace tracebraid::pcap
