#pragma once

#include <memory>
#include <vector>

#include "clock/solution.hpp"
#include "model/braid.hpp"
#include "pipeline/scan.hpp"

namespace tracebraid {

/// inputs -> scan -> clocks on construction; decode -> retime -> order in each pass.
class Pipeline final : public Braid {
public:
  Pipeline(Options options, std::string_view solved_clocks);

  [[nodiscard]] const Options& options() const override { return options_; }
  [[nodiscard]] std::span<const std::unique_ptr<Source>> sources() const override {
    return inputs_.sources();
  }
  [[nodiscard]] const Alignment& alignment() const override { return solution_.alignment; }
  [[nodiscard]] const Selection& selection() const override { return selection_; }
  [[nodiscard]] TimeSpan extent() const override;
  [[nodiscard]] Workers& workers() const override { return workers_; }
  [[nodiscard]] Diagnostics& diagnostics() const override { return diagnostics_; }
  [[nodiscard]] Diagnostics& found_by_passes() const override { return found_by_passes_; }
  [[nodiscard]] cache::Index index() const override { return index_; }

  [[nodiscard]] std::unique_ptr<OrderedEvents> in_order(const Selection& selection) const override;
  void in_any_order(const Selection& selection,
                    const std::function<void(const Batch&, unsigned)>& visit) const override;

  [[nodiscard]] const ScannedInputs& inputs() const { return inputs_; }
  [[nodiscard]] const ClockReport& clock_report() const { return solution_.report; }
  [[nodiscard]] std::string solved_clocks() const;
  [[nodiscard]] std::vector<Problem> problems() const;

private:
  [[nodiscard]] Selection chosen_by_options() const;
  [[nodiscard]] TimeSpan chosen_window() const;
  [[nodiscard]] Time first_event_time() const;

  Options options_;
  mutable Workers workers_;
  mutable Diagnostics diagnostics_;
  mutable Diagnostics found_by_passes_;
  ScannedInputs inputs_;
  cache::Index index_;
  clock::Solution solution_;
  Selection selection_;
};

}  // namespace tracebraid
