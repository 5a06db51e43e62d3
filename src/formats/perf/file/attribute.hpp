#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <unordered_map>

#include "formats/perf/file/record.hpp"

namespace tracebraid::perf {

/// What a sample can hold: the bits of perf_event_attr's `sample_type`.
enum class Sampled : std::uint8_t {
  ip = 0,
  tid = 1,
  time = 2,
  address = 3,
  read = 4,
  callchain = 5,
  id = 6,
  cpu = 7,
  period = 8,
  stream_id = 9,
  raw = 10,
  branches = 11,
  user_registers = 12,
  user_stack = 13,
  weight = 14,
  data_source = 15,
  identifier = 16,
  aux = 20,
  weight_struct = 24,
};

/// One of the events that were recorded: the parts of its perf_event_attr that reading needs.
struct Attribute {
  static constexpr std::uint32_t tracepoint_type = 2;

  std::uint32_t index = 0;  ///< Its place in Attributes.
  std::string name;         ///< As perf has it: "cycles:u", "sched:sched_switch".
  std::uint32_t type = 0;
  std::uint64_t config = 0;
  std::uint64_t period = 0;
  std::uint64_t sample_type = 0;
  std::uint64_t read_format = 0;
  std::uint64_t branch_sample_type = 0;
  std::uint64_t user_registers = 0;
  bool has_sample_id_all = false;  ///< Its other records end with their thread, time and CPU.
  std::optional<std::int32_t> clock_id;

  /// Where the fields of a stamp are, in bytes from the start of a sample or of another record's
  /// stamp. They are in the same order, but a sample has two more.
  struct Offsets {
    std::uint8_t ip = 0;
    std::uint8_t tid = 0;
    std::uint8_t time = 0;
    std::uint8_t address = 0;
    std::uint8_t cpu = 0;
    std::uint8_t end = 0;
  };
  Offsets in_sample;
  Offsets in_stamp;

  /// `in` holds one, of any version.
  [[nodiscard]] static Attribute parse(FieldReader in);

  [[nodiscard]] bool samples(Sampled what) const {
    return (sample_type >> static_cast<unsigned>(what) & 1U) != 0;
  }
};

/// When and where a record was written, as far as it says.
struct Stamp {
  static constexpr std::int32_t unknown = -1;

  /// perf gives the time 0 to the records by which it tells what was there before it started.
  std::optional<std::uint64_t> time;
  std::int32_t cpu = unknown;
  std::int32_t pid = unknown;
  std::int32_t tid = unknown;
};

/// A record of the kernel's, with its event and its stamp read.
struct StampedRecord {
  /// Null if the record is malformed: too short, or a sample of no event that the file describes.
  const Attribute* attribute = nullptr;
  Stamp stamp;
  std::uint64_t ip = 0;  ///< Of a sample.
  /// Of a sample, those after its CPU. Of another record, all before its stamp.
  FieldReader fields;
};

/// The events of a recording, and which of them each record belongs to.
class Attributes {
public:
  /// Returns its index.
  std::uint32_t add(Attribute attribute);
  /// Records with this id belong to the attribute of this index, if there is one.
  void add_id(std::uint64_t id, std::uint64_t index);

  [[nodiscard]] Attribute* with_id(std::uint64_t id);
  [[nodiscard]] std::deque<Attribute>& all() { return all_; }
  [[nodiscard]] const std::deque<Attribute>& all() const { return all_; }

  [[nodiscard, gnu::always_inline]] StampedRecord read_stamp(const Record& record) const {
    const Attribute* attribute = only_ != nullptr ? only_ : attribute_of(record);
    StampedRecord result{.fields = record.fields()};
    const bool is_sample = record.type == RecordType::sample;
    if (attribute == nullptr) [[unlikely]] {
      return result;
    }
    const Attribute::Offsets& offsets = is_sample ? attribute->in_sample : attribute->in_stamp;
    if (record.body.size() < offsets.end) [[unlikely]] {
      return result;
    }
    result.attribute = attribute;
    const std::size_t other_size = record.body.size() - offsets.end;
    if (is_sample) {
      result.fields = {record.body.last(other_size), record.is_big_endian};
      read_fields(record.body.data(), offsets, record.is_big_endian, result);
    } else if (offsets.end != 0) {
      result.fields = {record.body.first(other_size), record.is_big_endian};
      read_fields(record.body.data() + other_size, offsets, record.is_big_endian, result);
    }
    return result;
  }

private:
  [[nodiscard]] const Attribute* attribute_of(const Record& record) const;

  [[gnu::always_inline]] static void read_fields(const std::uint8_t* start,
                                                 const Attribute::Offsets& offsets,
                                                 bool is_big_endian, StampedRecord& record) {
    // Far above the 8,192 that Linux can be built for. A higher number is not a CPU's.
    constexpr std::uint32_t most_cpus = 1U << 15U;
    const auto word_at = [&](std::size_t offset) {
      return FieldReader({start + offset, 8}, is_big_endian);
    };
    const Attribute& attribute = *record.attribute;
    Stamp& stamp = record.stamp;
    record.ip = offsets.ip != offsets.tid ? word_at(offsets.ip).u64() : 0;
    if (attribute.samples(Sampled::tid)) {
      FieldReader ids = word_at(offsets.tid);
      stamp.pid = ids.i32();
      stamp.tid = ids.i32();
    }
    if (attribute.samples(Sampled::time)) {
      // Some versions of perf give -1 in place of 0.
      const std::uint64_t time = word_at(offsets.time).u64();
      stamp.time = time == ~std::uint64_t{0} ? 0 : time;
    }
    if (attribute.samples(Sampled::cpu) && stamp.time != 0) {
      const std::uint32_t cpu = word_at(offsets.cpu).u32();
      stamp.cpu = cpu < most_cpus ? static_cast<std::int32_t>(cpu) : Stamp::unknown;
    }
  }

  const Attribute* only_ = nullptr;  ///< Set while there is but one.
  std::deque<Attribute> all_;
  std::unordered_map<std::uint64_t, Attribute*> by_id_;
};

}  // namespace tracebraid::perf
