#include "reader/listed_source.hpp"

#include "reader/whole_chunk_decoder.hpp"

namespace tracebraid {

std::vector<Chunk> ListedSource::chunks(const Demand& demand) const {
  std::vector<Chunk> chunks = chunks_;
  if (demand.statements) {
    chunks.push_back({.id = chunks_.size()});
  }
  return chunks;
}

std::unique_ptr<Decoder> ListedSource::open(const Chunk& chunk, const Demand& demand,
                                            Diagnostics& diagnostics) const {
  return std::make_unique<WholeChunkDecoder>(
      [this, id = chunk.id, demand, &diagnostics](Batch& batch) {
        if (id < chunks_.size()) {
          decode(chunks_[id], demand, batch, diagnostics);
        } else {
          state(batch);
        }
      });
}

}  // namespace tracebraid
