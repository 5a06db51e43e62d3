#pragma once

#include <cstdint>
#include <vector>

#include "formats/perf/rows/sample_classes.hpp"
#include "model/source.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::perf {

/// Turns the blocks of a recording into rows. Safe to use from many threads.
class BlockRows {
public:
  /// Adds the streams to `description`. `clock` is that of the records' times.
  BlockRows(const Recording& recording, const Symbols& symbols, ClockIndex clock,
            SourceDescription& description, Diagnostics& diagnostics);

  [[nodiscard]] std::vector<ReadingSpan> spans_of(const RecordBlock& block) const;
  void decode(const RecordBlock& block, const Demand& demand, Batch& batch,
              Diagnostics& diagnostics) const;

private:
  class Writer;

  /// Of the initial records, and of a malformed one that begins its block.
  [[nodiscard]] RowTime start() const;
  [[nodiscard]] RowTime time_of_loss(const RecordBlock& block) const;

  const Recording& recording_;
  const Symbols& symbols_;
  ClockIndex clock_;
  SampleClasses sample_classes_;
  mutable ClassRegistry classes_;
  mutable NamePool names_;
  std::vector<std::uint32_t> stream_of_cpu_;  ///< The stream of records without a CPU is 0.
};

}  // namespace tracebraid::perf
