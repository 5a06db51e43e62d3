#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "base/diagnostics.hpp"
#include "hardware/capture/trace_buffer.hpp"
#include "hardware/code/host.hpp"

namespace tracebraid::coresight {

/// Which trace IDs have bytes in each of a buffer's fragments. A raw buffer's are all `null_id`'s.
class FragmentCensus {
public:
  FragmentCensus() = default;
  /// Reports what is wrong with the frames.
  FragmentCensus(const TraceBuffer& buffer, Diagnostics& diagnostics);

  [[nodiscard]] const BytesById& totals() const { return totals_; }
  [[nodiscard]] std::vector<Share> shares_of(const TraceBuffer& buffer, std::uint8_t id,
                                             const Hosting& hosting) const;

  static auto members(auto& self) { return std::tie(self.totals_, self.counts_, self.losses_); }

private:
  struct Count {
    std::size_t fragment = 0;
    std::uint64_t bytes = 0;
    std::size_t losses = 0;  ///< Before this fragment, in all of the buffer.
  };

  BytesById totals_{};
  std::map<std::uint8_t, std::vector<Count>> counts_;
  std::size_t losses_ = 0;
};

}  // namespace tracebraid::coresight
