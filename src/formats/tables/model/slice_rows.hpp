#pragma once

#include "formats/tables/model/slice_row.hpp"
#include "formats/tables/relation.hpp"
#include "model/braid.hpp"

// A slice's number depends on all that came before it, and its end may come at any time after it.
// So even a window takes a pass over the whole timeline. That pass leaves all its rows in the
// index, in blocks, and later ones read only the blocks in which a slice of their window begins.

namespace tracebraid::tables {

/// The slices that begin in `window`, in the order in which they end.
[[nodiscard]] RecordReader<SliceRow> read_slices(const Braid& braid, TimeSpan window,
                                                 bool with_args);

}  // namespace tracebraid::tables
