#pragma once

#include "model/batch.hpp"

namespace tracebraid {

/// By time; equal times keep their order. Decoders give rows as a few sorted runs, such as one for
/// each CPU, so this merges those and does not start from single rows.
void sort_rows(Buffer<Row>& rows);

}  // namespace tracebraid
