#pragma once

#include "formats/perf/recording.hpp"
#include "model/source.hpp"

namespace tracebraid::perf {

/// Lists the records: offset, size and type, and the time, CPU, thread and event of the kernel's.
void dump_records(const Recording& recording, const TextSink& out);

}  // namespace tracebraid::perf
