#pragma once

#include <memory>

#include "hardware/rows/row_writer.hpp"
#include "hardware/time/timed_tapes.hpp"
#include "model/source.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::coresight {

struct DecodeSettings {
  std::uint32_t stream = 0;
  Detail detail = Detail::calls;
  std::size_t batch_bytes = 0;
  ReadAhead read_ahead;
  Origins origins = Origins::none;
};

/// Makes the events of one unit, in order.
[[nodiscard]] std::unique_ptr<Decoder> decode_unit(const Unit& unit, const Timing& timing,
                                                   const DecodeSettings& settings,
                                                   Diagnostics& diagnostics);

}  // namespace tracebraid::coresight
