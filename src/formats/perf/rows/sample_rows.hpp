#pragma once

#include "formats/perf/rows/frame_names.hpp"
#include "formats/perf/rows/sample_classes.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::perf {

/// Adds samples to one batch.
class SampleRows {
public:
  /// Without `needs_values`, only the rows themselves are made.
  SampleRows(const SampleClasses& classes, const Processes& processes, const Symbols& symbols,
             bool needs_values, Batch& batch)
      : classes_(classes),
        processes_(processes),
        names_(symbols, batch),
        needs_values_(needs_values),
        batch_(batch) {}

  /// Returns false, and adds nothing, if the sample is shorter than what it should hold.
  bool add(const Record& record, const StampedRecord& sample, Processes::Instant instant,
           std::uint32_t stream, RowTime time);

private:
  struct Payload;
  struct Whereabouts;

  [[nodiscard]] Slot value_of(SampleClass::Part part, const StampedRecord& sample,
                              const Payload& payload, const Whereabouts& where);
  void store_stack(FieldReader chain, std::uint64_t ip, const Whereabouts& where);
  [[nodiscard]] Slot store_counts(const Attribute& attribute, FieldReader values);
  [[nodiscard]] Slot store_branches(FieldReader branches);

  const SampleClasses& classes_;
  const Processes& processes_;
  FrameNames names_;
  bool needs_values_;
  Batch& batch_;
  Slot stack_ = 0;  ///< Of the sample that is being added, like `stack_addresses_`.
  Slot stack_addresses_ = 0;
};

}  // namespace tracebraid::perf
