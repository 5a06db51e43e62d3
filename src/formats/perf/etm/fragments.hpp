#pragma once

#include <vector>

#include "base/diagnostics.hpp"
#include "formats/perf/etm/aux_log.hpp"

namespace tracebraid::perf {

struct AuxFragment {
  coresight::Fragment fragment;
  bool is_framed = true;
  bool is_of_thread = false;  ///< Its ring is a thread's, so all trace in it is that thread's.
};

/// Cuts what perf copied from the rings into the fragments that the kernel announced, in order of
/// time. `last_time` is that of the recording. Without it, their times are only a count of bytes.
[[nodiscard]] std::vector<AuxFragment> find_fragments(const AuxLog& log,
                                                      std::optional<std::uint64_t> last_time,
                                                      const std::string& file,
                                                      Diagnostics& diagnostics);

}  // namespace tracebraid::perf
