#include "formats/perf/file/attribute.hpp"

#include <fmt/core.h>

#include <bit>
#include <initializer_list>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace tracebraid::perf {
namespace {

/// For a file that does not name its events, as that of a killed perf does not.
std::string usual_name(std::uint32_t type, std::uint64_t config) {
  static const std::vector<std::string_view> by_type[] = {
      split("cycles instructions cache-references cache-misses branches branch-misses bus-cycles "
            "stalled-cycles-frontend stalled-cycles-backend ref-cycles",
            ' '),
      split("cpu-clock task-clock page-faults context-switches cpu-migrations minor-faults "
            "major-faults alignment-faults emulation-faults dummy bpf-output cgroup-switches",
            ' ')};
  if (type < std::size(by_type) && config < by_type[type].size()) {
    return std::string(by_type[type][config]);
  }
  return type == Attribute::tracepoint_type ? fmt::format("tracepoint_{}", config)
                                            : fmt::format("{}/config={:#x}/", type, config);
}

/// The bytes that these take in a record.
std::size_t size_of(const Attribute& attribute, std::initializer_list<Sampled> parts) {
  std::uint64_t mask = 0;
  for (const Sampled part : parts) {
    mask |= std::uint64_t{1} << static_cast<unsigned>(part);
  }
  return 8 * static_cast<std::size_t>(std::popcount(attribute.sample_type & mask));
}

Attribute::Offsets offsets_of(const Attribute& attribute, bool is_sample) {
  std::uint8_t next = 0;
  const auto place = [&](Sampled part, bool is_possible = true) {
    return std::exchange(next, next + (is_possible && attribute.samples(part) ? 8 : 0));
  };
  Attribute::Offsets offsets;
  place(Sampled::identifier, is_sample);
  offsets.ip = place(Sampled::ip, is_sample);
  offsets.tid = place(Sampled::tid);
  offsets.time = place(Sampled::time);
  offsets.address = place(Sampled::address, is_sample);
  place(Sampled::id);
  place(Sampled::stream_id);
  offsets.cpu = place(Sampled::cpu);
  place(Sampled::identifier, !is_sample);
  offsets.end = next;
  return offsets;
}

}  // namespace

Attribute Attribute::parse(FieldReader in) {
  constexpr unsigned sample_id_all = 18;
  constexpr unsigned use_clockid = 25;

  Attribute attribute;
  attribute.type = in.u32();
  in.u32();  // size
  attribute.config = in.u64();
  attribute.period = in.u64();
  attribute.sample_type = in.u64();
  attribute.read_format = in.u64();
  // Bit fields start at the highest bit on a big-endian machine.
  const auto has_flag = [flags = in.u64(), is_reversed = in.is_big_endian()](unsigned bit) {
    return (flags >> (is_reversed ? 63 - bit : bit) & 1U) != 0;
  };
  in.take(24);  // wakeup_events, bp_type, config1, config2
  attribute.branch_sample_type = in.u64();
  attribute.user_registers = in.u64();
  in.u32();  // sample_stack_user
  const std::int32_t clock_id = in.i32();
  attribute.clock_id = has_flag(use_clockid) ? std::optional(clock_id) : std::nullopt;
  attribute.has_sample_id_all = has_flag(sample_id_all);
  attribute.name = usual_name(attribute.type, attribute.config);
  attribute.in_sample = offsets_of(attribute, true);
  attribute.in_stamp = attribute.has_sample_id_all ? offsets_of(attribute, false) : Offsets();
  return attribute;
}

std::uint32_t Attributes::add(Attribute attribute) {
  attribute.index = static_cast<std::uint32_t>(all_.size());
  const Attribute& added = all_.emplace_back(std::move(attribute));
  only_ = added.index == 0 ? &added : nullptr;
  return added.index;
}

void Attributes::add_id(std::uint64_t id, std::uint64_t index) {
  if (index < all_.size()) {
    by_id_.emplace(id, &all_[index]);
  }
}

Attribute* Attributes::with_id(std::uint64_t id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : found->second;
}

/// The id is at one place in the records of all events, so the first event tells where.
const Attribute* Attributes::attribute_of(const Record& record) const {
  if (all_.empty()) {
    return nullptr;
  }
  const Attribute& first = all_.front();
  const bool is_sample = record.type == RecordType::sample;
  const bool has_identifier = first.samples(Sampled::identifier);
  if ((!has_identifier && !first.samples(Sampled::id)) ||
      (!is_sample && !first.has_sample_id_all)) {
    return &first;
  }
  FieldReader in = record.fields();
  if (!is_sample) {
    in.take(record.body.size() - 8 -
            (has_identifier ? 0 : size_of(first, {Sampled::stream_id, Sampled::cpu})));
  } else if (!has_identifier) {
    in.take(size_of(first, {Sampled::ip, Sampled::tid, Sampled::time, Sampled::address}));
  }
  const std::uint64_t id = in.u64();
  if (const auto found = by_id_.find(id); found != by_id_.end()) {
    return found->second;
  }
  return is_sample && id != 0 ? nullptr : &first;
}

}  // namespace tracebraid::perf
