#pragma once

#include <functional>
#include <utility>

#include "model/source.hpp"

namespace tracebraid {

/// For a chunk whose events are in no order of time, and which must therefore be one batch.
class WholeChunkDecoder final : public Decoder {
public:
  explicit WholeChunkDecoder(std::function<void(Batch&)> fill) : fill_(std::move(fill)) {}

  bool decode(Batch& batch) override {
    fill_(batch);
    return false;
  }

private:
  std::function<void(Batch&)> fill_;
};

}  // namespace tracebraid
