#include "hardware/rows/turns.hpp"

#include <queue>

#include "base/cache/packing.hpp"
#include "hardware/time/clocks.hpp"

namespace tracebraid::coresight {
namespace {

class Turns final : public Decoder {
public:
  Turns(std::span<const PlacedUnit> units, const DecodeSettings& settings, Diagnostics& diagnostics)
      : placed_(units), settings_(settings), diagnostics_(diagnostics) {
    // Rows come faster than memory takes them, so a batch should stay in the processor's cache.
    settings_.batch_bytes = std::min(settings.batch_bytes, std::size_t{128} * 1024);
    if (const Unit& unit = units.front().unit; !unit.hosting && settings.index.is_on()) {
      checkpoints_ = std::make_unique<Checkpoints>(
          settings.index.with(
              cache::packed(settings_.detail, settings_.origins, settings_.batch_bytes)),
          unit.size);
    }
    start();
  }

  void skip(const std::function<bool(const ReadingSpan&)>& is_needed) override {
    const PlacedUnit& only = placed_.front();
    const Checkpoint* checkpoint =
        checkpoints_ ? checkpoints_->last_before(spans_of(only.unit, only.timing), is_needed)
                     : nullptr;
    if (checkpoint != nullptr && !units_.front()->resume(*checkpoint)) {
      start();
    }
  }

  /// No later batch may have a row before the earliest of this one, so the turns go on until all
  /// units have come that far.
  bool decode(Batch& batch) override {
    Reading earliest = never;
    while (!waiting_.empty() && (batch.rows.empty() || waiting_.top().first < earliest)) {
      const std::size_t index = waiting_.top().second;
      waiting_.pop();
      const std::size_t first_row = batch.rows.size();
      const Reading limit = waiting_.empty() ? never : waiting_.top().first;
      if (const std::optional<Reading> reached = units_[index]->take_turn(batch, limit)) {
        waiting_.emplace(*reached, index);
      }
      if (first_row < batch.rows.size()) {
        earliest = std::min(earliest, batch.rows[first_row].reading);
      }
      if (units_.size() == 1) {
        break;  // Its readings may start anew, in another epoch.
      }
    }
    return !waiting_.empty();
  }

private:
  /// How far a unit has come, and its place.
  using Waiting = std::pair<Reading, std::size_t>;

  static constexpr Reading never{~std::uint64_t{0}};

  void start() {
    units_.clear();
    waiting_ = {};
    stacks_ = CallStacks(placed_.front().unit.hosting.has_value());
    for (const PlacedUnit& placed : placed_) {
      waiting_.emplace(Reading{}, units_.size());
      units_.push_back(
          make_unit_rows(placed, settings_, stacks_, checkpoints_.get(), diagnostics_));
    }
  }

  std::span<const PlacedUnit> placed_;
  DecodeSettings settings_;
  Diagnostics& diagnostics_;
  std::unique_ptr<Checkpoints> checkpoints_;
  CallStacks stacks_{false};
  std::vector<std::unique_ptr<UnitRows>> units_;
  std::priority_queue<Waiting, std::vector<Waiting>, std::greater<>> waiting_;
};

}  // namespace

std::unique_ptr<Decoder> decode_in_turns(std::span<const PlacedUnit> units,
                                         const DecodeSettings& settings, Diagnostics& diagnostics) {
  return std::make_unique<Turns>(units, settings, diagnostics);
}

}  // namespace tracebraid::coresight
