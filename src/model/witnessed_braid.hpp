#pragma once

#include <vector>

#include "model/braid.hpp"

namespace tracebraid {

/// The problems that some work on a braid has found.
struct FoundProblems {
  std::vector<Problem> reported;
  std::vector<Problem> of_passes;

  /// As if the work had been done on `braid` again.
  void report_to(const Braid& braid) const {
    braid.diagnostics().report_all(reported);
    Diagnostics pass;
    pass.report_all(of_passes);
    braid.found_by_passes().absorb(pass);
  }
};

/// The same timeline, for work whose result goes into the index together with its findings. The
/// original hears of those too, at the latest when this ends.
class WitnessedBraid final : public Braid {
public:
  explicit WitnessedBraid(const Braid& braid)
      : braid_(braid), reported_(braid.diagnostics().is_strict()), selection_(braid.selection()) {
    selection_.witness = &of_passes_;
  }
  ~WitnessedBraid() override { braid_.diagnostics().report_all(reported_.problems()); }

  /// Of the passes that have ended, and whose selection was a copy of `selection()`.
  [[nodiscard]] FoundProblems findings() const {
    return {reported_.problems(), of_passes_.problems()};
  }

  [[nodiscard]] const Selection& selection() const override { return selection_; }
  [[nodiscard]] Diagnostics& diagnostics() const override { return reported_; }

  [[nodiscard]] const Options& options() const override { return braid_.options(); }
  [[nodiscard]] std::span<const std::unique_ptr<Source>> sources() const override {
    return braid_.sources();
  }
  [[nodiscard]] const Alignment& alignment() const override { return braid_.alignment(); }
  [[nodiscard]] TimeSpan extent() const override { return braid_.extent(); }
  [[nodiscard]] Workers& workers() const override { return braid_.workers(); }
  [[nodiscard]] std::unique_ptr<OrderedEvents> in_order(const Selection& selection) const override {
    return braid_.in_order(selection);
  }
  void in_any_order(const Selection& selection,
                    const std::function<void(const Batch&, unsigned)>& visit) const override {
    braid_.in_any_order(selection, visit);
  }

private:
  const Braid& braid_;
  mutable Diagnostics reported_;
  Diagnostics of_passes_;
  Selection selection_;
};

}  // namespace tracebraid
