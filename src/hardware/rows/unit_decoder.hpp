#pragma once

#include <memory>
#include <optional>

#include "hardware/rows/checkpoints.hpp"
#include "hardware/rows/row_writer.hpp"
#include "hardware/time/timed_tapes.hpp"
#include "model/source.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::coresight {

struct DecodeSettings {
  Detail detail = Detail::calls;
  std::size_t batch_bytes = 0;
  ReadAhead read_ahead;
  Origins origins = Origins::none;
  cache::Index index;  ///< For the checkpoints of a unit without a host. Its key covers the unit.
};

/// A unit with its place in a source.
struct PlacedUnit {
  const Unit& unit;
  const Timing& timing;
  std::uint32_t stream = 0;
};

/// Makes the events of one unit, in order, in turns with the others that share its call stacks.
class UnitRows {
public:
  UnitRows() = default;
  UnitRows(const UnitRows&) = delete;
  UnitRows& operator=(const UnitRows&) = delete;
  virtual ~UnitRows() = default;

  /// Adds about a batch of rows, or those until it would take up a thread later than `limit`.
  /// Returns a reading that no further row is before, or nothing at the end.
  virtual std::optional<Reading> take_turn(Batch& batch, Reading limit) = 0;
  /// Before the first turn. After false it is of no more use, and neither are its stacks.
  [[nodiscard]] virtual bool resume(const Checkpoint& checkpoint) = 0;
};

/// `checkpoints` may be null.
[[nodiscard]] std::unique_ptr<UnitRows> make_unit_rows(const PlacedUnit& placed,
                                                       const DecodeSettings& settings,
                                                       CallStacks& stacks, Checkpoints* checkpoints,
                                                       Diagnostics& diagnostics);

}  // namespace tracebraid::coresight
