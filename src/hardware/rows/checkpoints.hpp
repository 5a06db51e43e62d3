#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "base/cache/index.hpp"
#include "hardware/capture/piece.hpp"
#include "model/source.hpp"

// A call's depth depends on all that came before it, so a unit decodes from its first byte. On its
// way the decoder leaves its state in the index at intervals, and a window in a later run begins at
// the last such place before it. The packets' state is not stored, as the overlap restores it.

namespace tracebraid::coresight {

struct Checkpoint {
  PieceStart entry;
  std::uint32_t epoch = 0;  ///< The rows before it lie in this span of the unit, or an earlier one.
  Reading latest{};         ///< None of those in this span is later.
  std::string state;
};

/// Those of one unit, for one decoder. It stores them at its end, if it has found more.
class Checkpoints {
public:
  Checkpoints(cache::Index index, std::uint64_t unit_bytes);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints();

  /// The last before which no reading `is_needed`, or null. `spans` are the unit's.
  [[nodiscard]] const Checkpoint* last_before(
      std::span<const ReadingSpan> spans,
      const std::function<bool(const ReadingSpan&)>& is_needed) const;

  // In bytes of the unit.
  [[nodiscard]] std::uint64_t spacing() const;
  [[nodiscard]] std::uint64_t first_wanted() const;

  /// Whether one at `entry` would be new, and fit if it is like the last.
  [[nodiscard]] bool wants(const PieceStart& entry) const;
  void add(Checkpoint checkpoint);

private:
  cache::Index index_;
  std::uint64_t unit_bytes_;
  std::vector<Checkpoint> all_;
  std::size_t recalled_ = 0;
  std::size_t state_bytes_ = 0;
};

}  // namespace tracebraid::coresight
