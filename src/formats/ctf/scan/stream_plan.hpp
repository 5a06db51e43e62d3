#pragma once

#include <vector>

#include "formats/ctf/decode/segment.hpp"
#include "formats/ctf/scan/counter_survey.hpp"
#include "formats/ctf/scan/stream_order.hpp"

namespace tracebraid::ctf {

struct StreamPlan {
  std::vector<Segment> segments;
  std::uint64_t wrap_period = 0;  ///< As in Clock.
};

/// Cuts a stream into segments that decode on their own, and finds the times that each covers.
/// `source` is the name that options know the stream's source by.
[[nodiscard]] StreamPlan plan_stream(const StreamRuns& runs, const GivenCounter& counter,
                                     std::string_view source, Diagnostics& diagnostics);

}  // namespace tracebraid::ctf
