#pragma once

#include <atomic>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "formats/ftrace/dat/header.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::ftrace {

/// Turns the records of a trace.dat into rows. Safe to use from many threads.
class RecordTypes {
public:
  /// `header` must outlive this.
  explicit RecordTypes(const DatHeader& header);

  /// False if the record is of no known type, or too short to tell.
  [[nodiscard]] bool is_known(Bytes record) const { return type_of(record) != nullptr; }
  /// `record` is known. Without `values` the row's slots stay unset.
  void add_row(Bytes record, std::uint32_t cpu, std::uint32_t stream, RowTime time, bool values,
               Batch& batch) const;
  /// The text of a known record that came through "trace_marker", and else nothing.
  [[nodiscard]] std::string_view marker_of(Bytes record) const;

private:
  /// The fields that all records start with: their type, two bytes of flags, and the task.
  static constexpr std::size_t common_size = 8;

  enum class Message : std::uint8_t {
    none,
    marker,     ///< "print" has its text.
    constant,   ///< "bputs" has the address of its text.
    formatted,  ///< "bprint" has the address of a format, and arguments.
  };

  /// A file describes thousands of types and uses a few, so each is parsed when it is first met.
  struct RecordType {
    std::string_view format;
    Message message = Message::none;
    std::once_flag parsing;
    std::atomic<bool> is_parsed = false;
    std::optional<Tracepoint> tracepoint;
    EventClass event_class;
  };

  [[nodiscard]] const RecordType* type_of(Bytes record) const {
    const std::size_t id = record.size() < common_size
                               ? by_id_.size()
                               : load<std::uint16_t>(record.data(), kernel_.is_big_endian);
    RecordType* type = id < by_id_.size() ? by_id_[id] : nullptr;
    if (type != nullptr && !type->is_parsed.load(std::memory_order_acquire)) [[unlikely]] {
      std::call_once(type->parsing, [&] { parse(*type); });
    }
    return type != nullptr && type->tracepoint ? type : nullptr;
  }
  void parse(RecordType& type) const;
  void read_message(const RecordType& type, Bytes record, Batch& batch) const;

  const TracedKernel& kernel_;
  std::deque<RecordType> types_;
  std::vector<RecordType*> by_id_;
};

}  // namespace tracebraid::ftrace
