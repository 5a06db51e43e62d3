#pragma once

#include "base/buffer.hpp"
#include "meaning/activity.hpp"

namespace tracebraid::tables {

/// One JSON object of the payloads of a slice's two events, and its notes. A field of the end gets
/// "end_" before its name where the begin has one like it, as in a merged trace.
void append_args(TextBuffer& out, const meaning::Slice& slice);

}  // namespace tracebraid::tables
