#include "match/discovery/packet_sample.hpp"

#include <fmt/core.h>

#include <mutex>

#include "model/records.hpp"

namespace tracebraid::match {
namespace {

/// Of each capture. Traffic that is too rare to be among them adds little evidence.
constexpr std::uint64_t most_sampled_packets = 16'384;

/// What all captures have, and how much of it.
struct Census {
  std::uint64_t most_packets = 0;
  /// The shortest part of a payload that any capture was cut to.
  std::uint64_t payload_bytes = 64;
};

std::optional<ValueRef> field_named(EventRef event, std::string_view name) {
  const std::optional<std::uint32_t> slot = event.type().find(name);
  return slot ? std::optional(event.field(*slot)) : std::nullopt;
}

Census take_census(const Catalog& catalog, const std::vector<bool>& captures, Workers& workers) {
  Census census;
  std::vector<std::uint64_t> counts(captures.size());
  std::mutex mutex;
  visit_batches(catalog, captures, workers, [&](const Batch& batch, unsigned, std::size_t) {
    std::uint64_t shortest = Census().payload_bytes;
    for (const Row& row : batch.rows) {
      const auto size = field_named({&row, &batch}, "size");
      const auto payload = field_named({&row, &batch}, "payload");
      if (size && payload && row.type->name != "tcp" && payload->holds_bytes() &&
          payload->text().size() < size->as_unsigned()) {
        shortest = std::min<std::uint64_t>(shortest, payload->text().size());
      }
    }
    const std::scoped_lock lock(mutex);
    census.payload_bytes = std::min(census.payload_bytes, shortest);
    census.most_packets = std::max(census.most_packets, counts[batch.source] += batch.rows.size());
  });
  return census;
}

/// The size keeps a segment that a network card will split, or has joined, from pairing with one of
/// its parts. Other packets than TCP's and echoes have no number but IP's.
std::vector<std::string> lasting_keys(const EventClass& type, std::uint64_t payload_bytes) {
  if (type.name == "tcp") {
    return {"seq", "ack", "flags", "size"};
  }
  std::vector<std::string> keys;
  for (const char* name : {"type", type.name == "icmp" ? "seq" : "id", "size"}) {
    if (type.find(name)) {
      keys.emplace_back(name);
    }
  }
  if (payload_bytes != 0) {
    keys.push_back(fmt::format("payload[:{}]", payload_bytes));
  }
  return keys;
}

void add_packet(PacketSample& sample, std::uint64_t hash, EventRef event, const Pattern& pattern,
                Time time) {
  const auto text = [&](std::string_view name) {
    const auto value = field_named(event, name);
    return value && value->holds_bytes() ? std::string(value->text()) : "";
  };
  const auto number = [&](std::string_view name) {
    const auto value = field_named(event, name);
    return value ? std::optional(key_of(*value)) : std::nullopt;
  };
  const auto [entry, is_new] = sample.packets[hash].try_emplace(
      {pattern.event, text("src"), text("dst"), text("direction"), pattern.keys},
      SampledPacket{time, number("ttl")});
  entry->second.is_repeated = !is_new;
  std::ranges::transform(rewritable_fields, entry->second.rewritable.begin(), number);
}

}  // namespace

bool is_capture(const Source& source) {
  return std::ranges::any_of(source.description.traces, [](const Trace& trace) {
    return trace.setting(records::key) == records::packets;
  });
}

std::vector<PacketSample> sample_packets(const Catalog& catalog, Workers& workers) {
  std::vector<bool> captures;
  std::vector<PacketSample> samples;
  for (std::uint32_t source = 0; source < catalog.sources().size(); ++source) {
    const std::optional<MemberId> clock = catalog.main_member(source);
    captures.push_back(clock && is_capture(*catalog.sources()[source]));
    if (captures.back()) {
      samples.push_back({source, catalog.resolution(*clock)});
    }
  }
  if (samples.size() < 2) {
    return {};
  }
  const Census census = take_census(catalog, captures, workers);
  const std::uint64_t stride = census.most_packets / most_sampled_packets + 1;

  using Bound = std::pair<Pattern, std::optional<PatternBinding>>;
  std::vector<ClassCache<Bound>> lanes(workers.size());
  std::mutex mutex;
  visit_batches(catalog, captures, workers, [&](const Batch& batch, unsigned lane, std::size_t) {
    PacketSample& sample = *std::ranges::find(samples, batch.source, &PacketSample::source);
    for (const Row& row : batch.rows) {
      const auto& [pattern, binding] = lanes[lane].get(*row.type, [&](const EventClass& type) {
        const Pattern own{type.name, lasting_keys(type, census.payload_bytes)};
        return Bound(own, PatternBinding::of(catalog.sources(), own, batch.source, type));
      });
      const auto key = binding ? binding->key({&row, &batch}) : std::nullopt;
      const std::optional<MemberId> clock = witness_clock(catalog, batch, row);
      if (key && clock && scrambled(*key) % stride == 0) {
        const std::scoped_lock lock(mutex);
        add_packet(sample, *key, {&row, &batch}, pattern, catalog[*clock].nominal(row.reading));
      }
    }
  });
  return samples;
}

}  // namespace tracebraid::match
