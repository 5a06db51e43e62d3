#pragma once

#include <string_view>

#include "formats/perf/file/attribute.hpp"
#include "program/processes.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::perf {

/// Adds the kernel's records that are no samples to one batch, as events named "perf:mmap" and so
/// on.
class SideBandRows {
public:
  SideBandRows(ClassRegistry& classes, NamePool& names, const Processes& processes, Batch& batch)
      : processes_(processes), row_(classes, names, batch) {}

  /// Returns false, and adds nothing, if the record is shorter than its fields.
  bool add(const Record& record, StampedRecord stamped, Processes::Instant instant,
           std::uint32_t stream, RowTime time);

private:
  void begin(std::string_view name, const Stamp& stamp, Processes::Instant instant);
  void add_fields(const Record& record, FieldReader& in);
  void add_mmap(const Record& record, FieldReader& in);
  void add_switch(const Record& record, FieldReader& in);

  void id(std::string_view name, std::int32_t value) {
    row_.field(row_.name(name), FieldType::signed_integer, static_cast<Slot>(value));
  }
  void number(std::string_view name, std::uint64_t value) {
    row_.field(row_.name(name), FieldType::unsigned_integer, value);
  }
  void hex(std::string_view name, std::uint64_t value) {
    row_.field(row_.name(name), FieldType::address, value);
  }
  void flag(std::string_view name, bool value) {
    row_.field(row_.name(name), FieldType::boolean, value ? 1 : 0);
  }
  void text(std::string_view name, std::string_view value) { row_.text(row_.name(name), value); }

  const Processes& processes_;
  RowBuilder row_;
};

}  // namespace tracebraid::perf
