#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/perf/file/attribute.hpp"

// The records that tell of processes and of AUX data. Both the scan and the rows read them.

namespace tracebraid::perf {

/// In lower-case hexadecimal.
[[nodiscard]] std::string build_id_of(Bytes bytes);

/// How many events were lost just before this record, if it tells of that. The counts that perf
/// adds as it ends repeat those, and what a filter dropped is no loss.
[[nodiscard]] std::optional<std::uint64_t> lost_events(const Record& record, StampedRecord stamped);

struct MmapRecord {
  MmapRecord(const Record& record, FieldReader& in);

  std::int32_t pid;
  std::int32_t tid;
  std::uint64_t address;
  std::uint64_t size;
  std::uint64_t file_offset;
  std::string build_id;
  std::string_view path;
};

struct CommRecord {
  explicit CommRecord(FieldReader& in) : pid(in.i32()), tid(in.i32()), name(in.text()) {}

  std::int32_t pid;
  std::int32_t tid;
  std::string_view name;
};

/// A fork or an exit.
struct TaskRecord {
  explicit TaskRecord(FieldReader& in)
      : pid(in.i32()), parent_pid(in.i32()), tid(in.i32()), parent_tid(in.i32()) {}

  std::int32_t pid;
  std::int32_t parent_pid;
  std::int32_t tid;
  std::int32_t parent_tid;
};

/// Code that the kernel has made, such as a BPF program.
struct KsymbolRecord {
  explicit KsymbolRecord(FieldReader& in) : address(in.u64()), size(in.u32()) {
    in.u16();  // ksym_type
    is_removed = (in.u16() & 1U) != 0;
    name = in.text();
  }

  std::uint64_t address;
  std::uint32_t size;
  bool is_removed = false;
  std::string_view name;
};

/// Hardware has written a stretch of its ring buffer.
struct AuxRecord {
  static constexpr std::uint64_t truncated = 0x01;
  static constexpr std::uint64_t overwrite = 0x02;  ///< `offset` is then that of its end.
  static constexpr std::uint64_t partial = 0x04;
  static constexpr std::uint64_t unframed = 0x100;

  explicit AuxRecord(FieldReader& in) : offset(in.u64()), size(in.u64()), flags(in.u64()) {}

  std::uint64_t offset;
  std::uint64_t size;
  std::uint64_t flags;
};

}  // namespace tracebraid::perf
