#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/buffer.hpp"
#include "base/input_file.hpp"
#include "formats/perf/file/field_reader.hpp"

namespace tracebraid::perf {

enum class RecordType : std::uint32_t {
  // The kernel's, from include/uapi/linux/perf_event.h.
  mmap = 1,
  lost = 2,
  comm = 3,
  exit = 4,
  throttle = 5,
  unthrottle = 6,
  fork = 7,
  read = 8,
  sample = 9,
  mmap2 = 10,
  aux = 11,
  itrace_start = 12,
  lost_samples = 13,
  task_switch = 14,
  cpu_wide_switch = 15,
  namespaces = 16,
  ksymbol = 17,
  bpf_event = 18,
  cgroup = 19,
  text_poke = 20,
  aux_output_hw_id = 21,
  callchain_deferred = 22,
  // perf's, from tools/lib/perf/include/perf/event.h.
  header_attr = 64,
  header_tracing_data = 66,
  header_build_id = 67,
  finished_round = 68,
  auxtrace_info = 70,
  auxtrace = 71,
  event_update = 78,
  time_conv = 79,
  header_feature = 80,
  compressed = 81,
  compressed2 = 83,
  // simpleperf's, from its record.h.
  simpleperf_kernel_symbol = 32769,
  simpleperf_split = 32772,
  simpleperf_split_end = 32773,
  simpleperf_event_id = 32774,
  simpleperf_tracing_data = 32777,
};

/// "mmap2", or "type 99".
[[nodiscard]] std::string name_of(RecordType type);

/// Where the processor was.
enum class CpuMode : std::uint8_t { unknown, kernel, user, other };

/// Flags of `Record::misc`. Their meaning depends on the type.
namespace misc {
inline constexpr std::uint16_t exec = 1U << 13U;
inline constexpr std::uint16_t switch_out = 1U << 13U;
inline constexpr std::uint16_t preempted = 1U << 14U;
inline constexpr std::uint16_t mmap_has_build_id = 1U << 14U;
inline constexpr std::uint16_t build_id_has_size = 1U << 15U;
inline constexpr std::uint16_t dropped_by_filter = 1U << 15U;
}  // namespace misc

struct Record {
  static constexpr std::size_t header_size = 8;

  RecordType type{};
  std::uint16_t misc = 0;
  bool is_big_endian = false;
  Bytes body;

  /// The record that `bytes` start with, if it is whole and its header could be one.
  [[nodiscard, gnu::always_inline]] static std::optional<Record> parse(Bytes bytes,
                                                                       bool is_big_endian) {
    FieldReader in(bytes, is_big_endian);
    Record record{RecordType{in.u32()}, in.u16(), is_big_endian};
    record.body = in.take(in.u16() - std::uint64_t{header_size});
    return in.is_short() || !is_possible(record.type) ? std::nullopt : std::optional(record);
  }

  /// Leaves room for the types that later versions will add.
  [[nodiscard]] static bool is_possible(RecordType type) {
    const auto number = static_cast<std::uint32_t>(type);
    return number - 1 < 127 || number - 32768 < 32;
  }

  [[nodiscard]] std::size_t size() const { return header_size + body.size(); }
  [[nodiscard]] FieldReader fields() const { return {body, is_big_endian}; }
  [[nodiscard]] bool is_from_kernel() const { return type < RecordType::header_attr; }
  [[nodiscard]] bool has(std::uint16_t flag) const { return (misc & flag) != 0; }
  [[nodiscard]] CpuMode mode() const { return static_cast<CpuMode>(std::min(misc & 7, 3)); }
  /// How many bytes follow it that its size leaves out.
  [[nodiscard]] std::uint64_t attached_size() const {
    return type == RecordType::auxtrace              ? fields().u64()
           : type == RecordType::header_tracing_data ? fields().u32()
                                                     : 0;
  }
};

/// A stretch of a file that holds records.
struct RecordRange {
  InputFile file;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Finds the records of a range, and the next good one after damage.
class RecordWalker {
public:
  enum class Found : std::uint8_t { record, damage, cut, end };

  RecordWalker(const RecordRange& range, bool is_big_endian)
      : range_(range), is_big_endian_(is_big_endian), next_(range.begin), start_(range.begin) {}

  /// Moves on to the next record, or to the next stretch of bytes that is none.
  Found next();

  /// Valid until the next move.
  [[nodiscard]] const Record& record() const { return record_; }
  /// Of what was found.
  [[nodiscard]] std::uint64_t offset() const { return offset_; }
  /// With what is attached to a record, as far as the range has it.
  [[nodiscard]] std::uint64_t size() const { return next_ - offset_; }

private:
  [[nodiscard]] Bytes bytes_at(std::uint64_t offset);
  [[nodiscard]] bool is_convincing(Bytes bytes) const;
  Found skip_damage();

  const RecordRange& range_;
  bool is_big_endian_;
  Record record_;
  std::uint64_t offset_ = 0;
  std::uint64_t next_;
  Buffer<std::uint8_t> bytes_;
  std::uint64_t start_;  ///< Of `bytes_`.
};

}  // namespace tracebraid::perf
