#pragma once

#include <memory>
#include <vector>

#include "model/source.hpp"

namespace tracebraid {

/// A source whose scan lists its chunks, each of which is one batch, and whose statements all hold
/// from the start.
class ListedSource : public Source {
public:
  [[nodiscard]] std::vector<Chunk> chunks(const Demand& demand) const final;
  [[nodiscard]] std::unique_ptr<Decoder> open(const Chunk& chunk, const Demand& demand,
                                              Diagnostics& diagnostics) const final;

protected:
  /// Its id is the number of those before it.
  void list_chunk(std::uint64_t size, std::vector<ReadingSpan> spans) {
    chunks_.push_back({chunks_.size(), size, std::move(spans)});
  }

  virtual void decode(const Chunk& chunk, const Demand& demand, Batch& batch,
                      Diagnostics& diagnostics) const = 0;
  /// Adds rows of model/statement.hpp, with no clock.
  virtual void state(Batch& batch) const = 0;

private:
  std::vector<Chunk> chunks_;
};

}  // namespace tracebraid
