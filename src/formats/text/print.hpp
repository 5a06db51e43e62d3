#pragma once

#include "model/braid.hpp"

namespace tracebraid::text {

/// Writes the selected events in time order. Workers format; `out` is called on this thread.
void print(const Braid& braid, const PrintOptions& options, const TextSink& out);

/// Whether a file that begins with `head` is what `print` writes, in any of its formats.
[[nodiscard]] bool is_printed_records(std::string_view head);

}  // namespace tracebraid::text
