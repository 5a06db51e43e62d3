#pragma once

#include <array>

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

  /// What a thread's samples mean for a while.
  struct Whereabouts {
    std::int32_t pid = 0;
    std::int32_t tid = 0;
    Processes::Instant from = Processes::never;
    Processes::Instant until = 0;
    Slot name = 0;
    Processes::Layout of_process;
    Processes::Layout of_kernel;

    [[nodiscard]] Processes::Layout layout(CpuMode mode) const {
      return mode == CpuMode::kernel ? of_kernel : of_process;
    }
  };

  [[nodiscard]] const Whereabouts& whereabouts(const Stamp& stamp, Processes::Instant instant);

  [[nodiscard]] Slot value_of(SampleClass::Part part, const Record& record,
                              const StampedRecord& sample, const Payload& payload,
                              const Whereabouts& where);
  [[nodiscard]] Slot store_stack(FieldReader chain, CpuMode mode, std::uint64_t ip,
                                 const Whereabouts& where);
  [[nodiscard]] Slot store_counts(const Attribute& attribute, FieldReader values);
  [[nodiscard]] Slot store_branches(FieldReader branches);

  const SampleClasses& classes_;
  const Processes& processes_;
  FrameNames names_;
  bool needs_values_;
  Batch& batch_;
  std::array<Whereabouts, 64> recent_;  ///< By the low bits of the thread's id.
};

}  // namespace tracebraid::perf
