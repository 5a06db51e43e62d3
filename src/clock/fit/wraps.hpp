#pragma once

#include <span>
#include <vector>

#include "clock/fit/fit.hpp"

namespace tracebraid::clock {

/// Whole wraps of the counter of `from` that its silences hid. They are put back before the fit,
/// so that the clock is one piece across them, and even a single pair between two is evidence.
class HiddenWraps {
public:
  /// Finds them in `pairs`, which are in order of `from`, and adds them to those times.
  HiddenWraps(std::span<Observation> pairs, const FitSettings& settings);

  [[nodiscard]] bool empty() const { return sleeps_.empty(); }

  /// A time of `from` with the wraps before it added.
  [[nodiscard]] Time unwrapped(Time shown) const;

  /// Makes a fit of the unwrapped times into one of the times that the trace shows.
  void wrap(Fit& fit, const FitSettings& settings) const;

private:
  struct Sleep {
    TimeSpan between;  ///< The pairs on either side, as the trace shows them.
    Time before;       ///< The length of all wraps up to this sleep, and with it.
    Time after;
  };

  [[nodiscard]] std::vector<SmoothSpan> shown_spans(std::span<const SmoothSpan> spans) const;

  std::vector<Sleep> sleeps_;
};

/// If both clocks hide as many wraps in one silence, their pairs show nothing. Where both can, the
/// limits in a long silence assume no more than that they ran forward. `pairs` are in order of
/// `from`.
void doubt_shared_sleeps(std::span<const Observation> pairs, const FitSettings& settings, Fit& fit);

}  // namespace tracebraid::clock
