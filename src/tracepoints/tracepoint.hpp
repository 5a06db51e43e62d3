#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/bytes.hpp"
#include "model/batch.hpp"
#include "program/kallsyms.hpp"

// Linux describes the record of each tracepoint in a file of tracefs, events/SYSTEM/NAME/format,
// and both perf.data and trace.dat keep copies of those. Fields get the kernel's names, as they do
// in a Perfetto trace, and the common ones (type, flags, pid) are left out.

namespace tracebraid {

/// What reading records needs to know of the kernel that wrote them.
struct TracedKernel {
  bool is_big_endian = false;
  unsigned long_size = 8;  ///< In bytes.
  /// Names the fields that hold the address of a function. Without it they stay addresses.
  std::shared_ptr<const Kallsyms> symbols;
  /// The constant strings that records point to, by address.
  std::unordered_map<std::uint64_t, std::string> strings;

  /// Adds the lines of tracefs's file "printk_formats" to `strings`.
  void add_strings(std::string_view printk_formats);
};

/// Reads the records of one tracepoint. Safe to use from many threads.
class Tracepoint {
public:
  /// Nothing if `format` is malformed. `kernel` must be complete, and outlive the result.
  [[nodiscard]] static std::optional<Tracepoint> parse(std::string_view format,
                                                       const TracedKernel& kernel);

  /// The number with which its records begin.
  [[nodiscard]] std::uint32_t id() const { return id_; }
  /// Without its system: "sched_switch".
  [[nodiscard]] const std::string& name() const { return name_; }
  /// To append to the context fields of an EventClass.
  [[nodiscard]] const std::vector<Field>& fields() const { return fields_; }

  /// Sets the slots of `fields()`, which start at index `first_slot` of the batch. `record` starts
  /// with the common fields. Returns false if it is too short; what it lacks is zero or empty.
  bool read(Bytes record, Batch& batch, std::size_t first_slot) const;

private:
  /// Where a field is in the record, and how it becomes a value.
  struct Place {
    enum class Extent : std::uint8_t {
      fixed,
      rest,      ///< To the end of the record.
      absolute,  ///< __data_loc: the field holds an offset in the record and a length.
      relative,  ///< __rel_loc: the same, counted from the end of the field.
    };
    enum class Value : std::uint8_t { integer, text, blob, integers, function, string_pointer };

    std::uint32_t offset = 0;
    std::uint32_t size = 0;
    std::uint32_t item_size = 0;  ///< Of an integer, alone or in an array.
    bool is_signed = false;
    Extent extent = Extent::fixed;
    Value value = Value::integer;
  };

  friend class TracepointParser;

  [[nodiscard]] std::uint64_t integer_at(const std::uint8_t* at, unsigned size,
                                         bool is_signed) const;
  [[nodiscard]] std::optional<Bytes> bytes_of(const Place& place, Bytes record) const;
  [[nodiscard]] Slot value_of(const Place& place, Bytes bytes, Batch& batch) const;
  [[nodiscard]] Slot name_address(const Place& place, std::uint64_t address, Batch& batch) const;

  const TracedKernel* kernel_ = nullptr;
  std::uint32_t id_ = 0;
  std::string name_;
  std::vector<Field> fields_;
  std::vector<Place> places_;
};

}  // namespace tracebraid
