#include "formats/perf/rows/sample_rows.hpp"

#include <algorithm>
#include <bit>

namespace tracebraid::perf {
namespace {

/// The bits of an attribute's `read_format`.
namespace read_format {
constexpr std::uint64_t times = 0b11;
constexpr std::uint64_t id_and_lost = 0b10100;
constexpr std::uint64_t group = 0b1000;
}  // namespace read_format

/// The bits of an attribute's `branch_sample_type` that add to a sample.
constexpr std::uint64_t branches_have_index = 1U << 17U;
constexpr std::uint64_t branches_have_counters = 1U << 19U;
constexpr std::uint64_t branch_size = 24;

/// The highest addresses of a call chain are marks that say whose frames follow.
namespace chain_mark {
constexpr std::uint64_t lowest = -std::uint64_t{4095};
constexpr std::uint64_t kernel = -std::uint64_t{128};
constexpr std::uint64_t user = -std::uint64_t{512};
constexpr std::uint64_t deferred = -std::uint64_t{640};  ///< The rest is in a later record.
}  // namespace chain_mark

std::uint64_t bytes_of(std::uint64_t bits) {
  return 8 * static_cast<std::uint64_t>(std::popcount(bits));
}

}  // namespace

/// What a sample holds after its stamp.
struct SampleRows::Payload {
  [[gnu::always_inline]] Payload(const Attribute& attribute, FieldReader in)
      : period(attribute.samples(Sampled::period) ? in.u64() : attribute.period),
        counts(attribute.samples(Sampled::read) ? take_counts(attribute, in) : in.part(0)),
        chain(in.items(attribute.samples(Sampled::callchain) ? in.u64() : 0, 8)),
        raw(in.take(attribute.samples(Sampled::raw) ? in.u32() : 0)),
        branches(in.part(0)) {
    if (attribute.sample_type >> static_cast<unsigned>(Sampled::branches) != 0) {
      read_rest(attribute, in);
    }
    is_whole = !in.is_short();
  }

  /// Each count is followed by its id and its losses, as far as those are asked for.
  static FieldReader take_counts(const Attribute& attribute, FieldReader& in) {
    const std::uint64_t times = bytes_of(attribute.read_format & read_format::times);
    const std::uint64_t count_size = 8 + bytes_of(attribute.read_format & read_format::id_and_lost);
    if ((attribute.read_format & read_format::group) == 0) {
      return FieldReader(in.part(count_size + times)).part(count_size);
    }
    const std::uint64_t members = in.u64();
    in.take(times);
    return in.items(members, count_size);
  }

  void read_rest(const Attribute& attribute, FieldReader& in) {
    if (attribute.samples(Sampled::branches)) {
      const std::uint64_t count = in.u64();
      in.take(bytes_of(attribute.branch_sample_type & branches_have_index));
      branches = in.items(count, branch_size);
      in.items(count, bytes_of(attribute.branch_sample_type & branches_have_counters));
    }
    if (attribute.samples(Sampled::user_registers) && in.u64() != 0) {
      in.take(bytes_of(attribute.user_registers));
    }
    if (attribute.samples(Sampled::user_stack) && !in.take(in.u64()).empty()) {
      in.u64();  // How much of it is filled.
    }
    if (attribute.samples(Sampled::weight) || attribute.samples(Sampled::weight_struct)) {
      weight = in.u64() & low_bits(attribute.samples(Sampled::weight) ? 64 : 32);
    }
    data_source = attribute.samples(Sampled::data_source) ? in.u64() : 0;
  }

  std::uint64_t period;
  FieldReader counts;
  FieldReader chain;
  Bytes raw;
  FieldReader branches;
  std::uint64_t weight = 0;
  std::uint64_t data_source = 0;
  bool is_whole = false;
};

inline const SampleRows::Whereabouts& SampleRows::whereabouts(const Stamp& stamp,
                                                              Processes::Instant instant) {
  Whereabouts& known = recent_[static_cast<std::uint32_t>(stamp.tid) % recent_.size()];
  if (known.tid != stamp.tid || known.pid != stamp.pid || instant < known.from ||
      instant >= known.until) [[unlikely]] {
    const Processes::Thread* thread = processes_.thread_at(stamp.tid, instant);
    known = {.pid = stamp.pid,
             .tid = stamp.tid,
             .from = instant,
             .until = std::min({processes_.next_rename(stamp.tid, instant),
                                processes_.next_change(stamp.pid, instant),
                                processes_.next_change(Processes::kernel, instant)}),
             .name = thread == nullptr ? 0 : names_.store(thread->name),
             .of_process = stamp.pid == Stamp::unknown ? Processes::Layout()
                                                       : processes_.layout_at(stamp.pid, instant),
             .of_kernel = processes_.layout_at(Processes::kernel, instant)};
  }
  return known;
}

[[gnu::always_inline]] inline Slot SampleRows::value_of(SampleClass::Part part,
                                                        const Record& record,
                                                        const StampedRecord& sample,
                                                        const Payload& payload,
                                                        const Whereabouts& where) {
  using Part = SampleClass::Part;
  switch (part) {
    case Part::event: return names_.store(sample.attribute->name);
    case Part::ip: return sample.ip;
    case Part::period: return payload.period;
    case Part::image: return names_.at(record.mode(), where.layout(record.mode()), sample.ip).image;
    case Part::stack: return store_stack(payload.chain, record.mode(), sample.ip, where);
    case Part::address:
      return FieldReader(record.body.subspan(sample.attribute->in_sample.address),
                         record.is_big_endian)
          .u64();
    case Part::weight: return payload.weight;
    case Part::data_source: return payload.data_source;
    case Part::counts: return store_counts(*sample.attribute, payload.counts);
    case Part::branches: return store_branches(payload.branches);
    case Part::raw: return batch_.store(as_text(payload.raw));
  }
  return 0;
}

bool SampleRows::add(const Record& record, const StampedRecord& sample, Processes::Instant instant,
                     std::uint32_t stream, RowTime time) {
  const Attribute& attribute = *sample.attribute;
  const Payload payload(attribute, sample.fields);
  if (!payload.is_whole) [[unlikely]] {
    return false;
  }
  const SampleClass& shape = classes_.of(attribute);
  Slot* context = batch_.add(shape.type, stream, time.clock, time.reading);
  if (!needs_values_) {
    return true;
  }
  const Stamp& stamp = sample.stamp;
  const Whereabouts& where = whereabouts(stamp, instant);
  if (attribute.samples(Sampled::cpu)) {
    *context++ = static_cast<Slot>(stamp.cpu);
  }
  if (attribute.samples(Sampled::tid)) {
    *context++ = static_cast<Slot>(stamp.pid);
    *context++ = static_cast<Slot>(stamp.tid);
    *context++ = where.name;
  }
  auto slot = static_cast<std::size_t>(context - batch_.slots.data());
  if (shape.tracepoint != nullptr) {
    shape.tracepoint->read(payload.raw, batch_, slot);
    slot += shape.tracepoint->fields().size();
  }
  for (const SampleClass::Part part : shape.parts) {
    const Slot value = value_of(part, record, sample, payload, where);
    batch_.slots[slot++] = value;
  }
  return true;
}

/// A chain starts with the innermost frame, so the array is filled from its end.
Slot SampleRows::store_stack(FieldReader chain, CpuMode mode, std::uint64_t ip,
                             const Whereabouts& where) {
  const std::size_t room = std::max<std::size_t>(chain.rest().size() / 8, 1);
  const std::size_t start = batch_.slots.size();
  Slot* const names = batch_.slots.extend(room);
  std::size_t first = room;
  const auto add_frame = [&](CpuMode whose, std::uint64_t address) {
    names[--first] = names_.at(whose, where.layout(whose), address).function;
  };
  for (CpuMode whose = CpuMode::user; !chain.at_end();) {
    const std::uint64_t address = chain.u64();
    if (address < chain_mark::lowest) [[likely]] {
      add_frame(whose, address);
    } else if (address == chain_mark::deferred) {
      break;
    } else {
      whose = address == chain_mark::kernel ? CpuMode::kernel
              : address == chain_mark::user ? CpuMode::user
                                            : CpuMode::other;
    }
  }
  if (first == room) {
    add_frame(mode, ip);
  }
  return pack(start + first, room - first);
}

Slot SampleRows::store_counts(const Attribute& attribute, FieldReader values) {
  const std::size_t start = batch_.slots.size();
  while (!values.at_end()) {
    batch_.slots.push_back(values.u64());
    values.take(bytes_of(attribute.read_format & read_format::id_and_lost));
  }
  return pack(start, batch_.slots.size() - start);
}

Slot SampleRows::store_branches(FieldReader branches) {
  const std::size_t count = branches.rest().size() / branch_size;
  const std::size_t start = batch_.slots.size();
  Slot* slots = batch_.slots.extend(3 * count);
  for (std::size_t index = 0, ends = count; index < count; ++index, ends += 2) {
    slots[index] = pack(start + ends, 2);
    slots[ends] = branches.u64();
    slots[ends + 1] = branches.u64();
    branches.u64();  // flags
  }
  return pack(start, count);
}

}  // namespace tracebraid::perf
