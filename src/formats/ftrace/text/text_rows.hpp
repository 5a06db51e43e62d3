#pragma once

#include "formats/ftrace/text/text_index.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::ftrace {

/// Adds a row for each event of the chunk, and a gap for what was lost or cannot be read.
void add_text_rows(const TextIndex& index, const TextChunk& chunk, RowBuilder& row,
                   Diagnostics& diagnostics);

}  // namespace tracebraid::ftrace
