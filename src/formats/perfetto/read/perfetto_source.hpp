#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "formats/perfetto/read/state/processor_clocks.hpp"
#include "formats/perfetto/read/statements/statement_runs.hpp"
#include "model/format.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::perfetto::reader {

/// One trace file, or all those of an archive with a manifest.
class PerfettoSource final : public Source {
public:
  PerfettoSource(std::unique_ptr<TraceIndex> index, ClockModel model, Workers& workers);

  [[nodiscard]] std::vector<Chunk> chunks(const Demand& demand) const override;
  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const override;
  void dump(const TextSink& out, Diagnostics& diagnostics) const override;
  [[nodiscard]] std::vector<SummaryTable> tables(
      std::span<const std::shared_ptr<const ClockMap>> maps) const override;

  [[nodiscard]] const TraceIndex& index() const { return *index_; }
  [[nodiscard]] StampConverter converter() const {
    return {*index_, processor_clocks_ ? &*processor_clocks_ : nullptr};
  }

private:
  void convert_spans(ChunkIndex& chunk) const;
  [[nodiscard]] const std::vector<StatementRun>& statement_runs() const;

  std::unique_ptr<TraceIndex> index_;
  std::optional<ProcessorClocks> processor_clocks_;
  mutable ClassRegistry classes_;
  mutable std::once_flag finds_statement_runs_;
  mutable std::vector<StatementRun> statement_runs_;
};

[[nodiscard]] std::vector<std::unique_ptr<Source>> read_traces(ReadRequest& request);

}  // namespace tracebraid::perfetto::reader
