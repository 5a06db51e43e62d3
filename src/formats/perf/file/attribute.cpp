#include "formats/perf/file/attribute.hpp"

#include <fmt/core.h>

#include <bit>
#include <initializer_list>
#include <vector>

#include "base/text.hpp"

namespace tracebraid::perf {
namespace {

/// Far above the 8,192 that Linux can be built for. A higher number in a record is not a CPU's.
constexpr std::uint32_t most_cpus = 1U << 15U;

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

/// Samples and other records have the same fields in the same order, but a sample has two more.
[[gnu::always_inline]] inline void read_place(FieldReader& in, bool is_sample,
                                              StampedRecord& record) {
  const Attribute& attribute = *record.attribute;
  if (attribute.samples(Sampled::tid)) {
    record.stamp.pid = in.i32();
    record.stamp.tid = in.i32();
  }
  if (attribute.samples(Sampled::time)) {
    const std::uint64_t time = in.u64();
    // Some versions of perf give -1 in place of 0.
    record.stamp.time = time == ~std::uint64_t{0} ? 0 : time;
  }
  if (is_sample && attribute.samples(Sampled::address)) {
    record.address = in.u64();
  }
  in.take((attribute.samples(Sampled::id) ? 8 : 0) +
          (attribute.samples(Sampled::stream_id) ? 8 : 0));
  if (attribute.samples(Sampled::cpu)) {
    const std::uint32_t cpu = in.u32();
    in.u32();
    const bool is_real = cpu < most_cpus && record.stamp.time != 0;
    record.stamp.cpu = is_real ? static_cast<std::int32_t>(cpu) : Stamp::unknown;
  }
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
  return attribute;
}

std::uint32_t Attributes::add(Attribute attribute) {
  attribute.index = static_cast<std::uint32_t>(all_.size());
  return all_.emplace_back(std::move(attribute)).index;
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
inline const Attribute* Attributes::attribute_of(const Record& record) const {
  const Attribute& first = all_.front();
  const bool is_sample = record.type == RecordType::sample;
  const bool has_identifier = first.samples(Sampled::identifier);
  if (&first == &all_.back() || (!has_identifier && !first.samples(Sampled::id)) ||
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

StampedRecord Attributes::read_stamp(const Record& record) const {
  StampedRecord result{.attribute = all_.empty() ? nullptr : attribute_of(record),
                       .fields = record.fields()};
  if (result.attribute == nullptr) {
    return result;
  }
  const Attribute& attribute = *result.attribute;
  FieldReader in = record.fields();
  if (record.type == RecordType::sample) {
    in.take(attribute.samples(Sampled::identifier) ? 8 : 0);
    result.ip = attribute.samples(Sampled::ip) ? in.u64() : 0;
    read_place(in, true, result);
    result.fields = in;
  } else if (attribute.has_sample_id_all) {
    result.fields =
        in.part(record.body.size() -
                size_of(attribute, {Sampled::tid, Sampled::time, Sampled::id, Sampled::stream_id,
                                    Sampled::cpu, Sampled::identifier}));
    read_place(in, false, result);
  }
  if (in.is_short()) [[unlikely]] {
    result.attribute = nullptr;
    result.stamp = {};
  }
  return result;
}

}  // namespace tracebraid::perf
