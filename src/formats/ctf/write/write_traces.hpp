#pragma once

#include "model/format.hpp"

namespace tracebraid::ctf {

/// Writes the timeline as a folder of CTF 1.8 traces on one clock: one for each trace read.
void write_traces(const Braid& braid, const PendingOutput& output, const MergeOptions& options);

/// Whether this is the metadata of a trace that `write_traces` made.
[[nodiscard]] bool is_written_metadata(const InputFile& file);

}  // namespace tracebraid::ctf
