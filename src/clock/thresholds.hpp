#pragma once

#include <cstddef>

// Every figure that decides something in a fit. docs/clock-method.md says where each is used.
// Suffixes are units: `_ns` nanoseconds, `_sigmas` standard deviations of the noise, `_chi2` sums
// of squared residuals in those, `_share` a part of a whole. A drift is a ratio: 1e-6 is 1 ppm.

namespace tracebraid::clock::threshold {

// What oscillators do.

/// How far a clock is taken to be from its stated rate where the evidence is too short to tell:
/// the most that Linux's time daemons slew by, and ten times a crystal's tolerance.
inline constexpr double assumed_drift = 500e-6;
/// A crystal's usual distance from its stated rate. A slope less sure than this is not fitted.
inline constexpr double usual_drift = 20e-6;
/// No slewing of a kernel clock, and no change in a crystal's rate, reaches this.
inline constexpr double impossible_drift = 1e-3;
/// An RC oscillator stays within this. Beyond it, the stated rate is wrong.
inline constexpr double wrong_rate_drift = 0.05;
/// In ppm/s. Evidence that needs more wander than this is of no clock.
inline constexpr double credible_wander = 2000;
/// The least wander that the evidence admits is no limit on it, so bounds assume this multiple.
inline constexpr double wander_margin = 4;

// Readings of one instant.

/// Two clocks are read one after the other, and a steady lag between them leaves no scatter to see.
inline constexpr double least_tolerance_ns = 500;
/// Without a stated tolerance, it is this multiple of the median scatter: about 4 sigmas.
inline constexpr double tolerance_in_scatters = 5;
/// Fewer readings give no median scatter to trust.
inline constexpr std::size_t enough_for_scatter = 8;
/// A snapshot that is interrupted between its readings can be off by this much.
inline constexpr double longest_interruption_ns = 200e3;
/// A shorter step is no suspend, and leaves no silence to find it by.
inline constexpr double shortest_suspend_ns = 1e7;
/// So many readings in a row that step away and back are outliers, and not two steps.
inline constexpr std::size_t longest_outlier_run = 2;
/// Snapshots that step more often are followed one by one, since fitting them is quadratic.
inline constexpr std::size_t most_snapshot_steps = 1024;
/// An interval shows a rate if it is this many times as long as the noise of its ends.
inline constexpr double telling_interval_in_noises = 100;
/// A curve that misses a reading by more than this many times the noise gives way to a polyline.
inline constexpr double worst_miss_in_noises = 4;
/// A stated tolerance stands up to this multiple, which allows for the fit's own error.
inline constexpr double tolerance_grace = 1.25;
/// A disproved tolerance becomes this multiple of the worst residual.
inline constexpr double tolerance_margin = 1.5;
/// Two clocks that read the same so long after their zero do not do so by chance.
inline constexpr double too_late_for_chance_ns = 1e10;

// Straight runs, and the changes between them.

/// Two points make a line, a third tests it, and a fourth makes chance unlikely.
inline constexpr std::size_t fewest_on_a_line = 4;
/// The noise is measured over this many points, to about 15%.
inline constexpr std::size_t points_for_noise = 64;
/// Measured on n points, it may be too low by this share over the root of n: 2.5 standard errors.
inline constexpr double noise_doubt = 3;
/// The price of one more line. Schwarz's criterion asks 26 at a million points.
inline constexpr double line_price_chi2 = 30;
/// A point farther from its line takes no part in it. 0.2% of an exponential tail is.
inline constexpr double outlier_sigmas = 5;
/// A bend that is worth less than `line_price_chi2` tilts the end of a line by this many standard
/// errors of its slope, and lifts it by this many of its mean.
inline constexpr double hidden_tilt_sigmas = 22;
inline constexpr double hidden_lift_sigmas = 12;
/// A change must part two lines by this much. Less is a change in the latencies.
inline constexpr double least_change_sigmas = 3;
/// Points lie on one side of a change once they favour that side by this much: odds of e^20.
inline constexpr double certain_side_chi2 = 40;
/// Changes are sought again among the fastest of each so many messages, which are that much calmer.
inline constexpr std::size_t messages_per_fastest = 8;
/// A line this much steeper or flatter than most is a queue that drains, and not a clock.
inline constexpr double widest_change_of_rate = 128;
/// A step within this, and `assumed_drift`, of whole wraps is those wraps: the slowest messages.
inline constexpr double wrap_tolerance_ns = 25e6;

// The floor of the latencies.

/// Fewer messages in one direction show no floor, and each is taken at its word.
inline constexpr std::size_t enough_for_a_floor = 16;
/// The bulk is the narrowest range that holds this share of the latencies.
inline constexpr double bulk_share = 0.3;
/// Pairs faster than the bulk by this many of its widths are suspects: 3.5 sigmas of normal noise.
inline constexpr double suspect_in_bulks = 4;
/// So are those this many times (q30 - q10) below q10, which is tighter under a sharp floor.
inline constexpr double suspect_in_tails = 3.5;
/// Suspects up to this many times as far below the floor tell of others that hide above them.
inline constexpr double near_suspect_depths = 9;
/// No bound rests on the fastest pairs: on this share, and never on fewer than this number.
inline constexpr double untrusted_share = 0.0025;
inline constexpr std::size_t fewest_untrusted = 2;
/// So many near suspects are no chance: some sends are stamped late.
inline constexpr std::size_t fewest_late_stamps = 3;
/// A first curve goes through this quantile of each run, which late stamps hardly move.
inline constexpr double robust_share = 0.4;
/// Where stamps are late, the estimate follows this quantile in place of the fastest.
inline constexpr double late_floor_share = 0.1;
/// Suspects that crowd at a floor of their own are true, from this share and number on.
inline constexpr double fast_mode_share = 0.005;
inline constexpr std::size_t fewest_in_fast_mode = 5;
/// A message this many times the curve's noise faster than the floor is a suspect too.
inline constexpr double suspect_in_noises = 20;
/// Runs are as long as leaves this many for each parameter of the curve.
inline constexpr std::size_t samples_per_parameter = 8;
/// A slew hides in the noise of long ticks until it has moved the offset by this share of one.
inline constexpr double tick_blur_share = 0.125;
/// One-way traffic hides a bend of this many times the noise of its curve, which a misfit raises.
inline constexpr double one_way_blur_in_noises = 12;
/// Traffic that lasts fewer round trips says less of the rate than `assumed_drift` does.
inline constexpr double round_trips_for_a_rate = 200;
/// So do fewer messages than this, which cannot show how the rate wanders.
inline constexpr std::size_t fewest_for_a_rate = 8;
/// `max` is applied to runs of this many messages, whose lower quartile is below the median but
/// for odds of 1 in 30,000.
inline constexpr std::size_t messages_for_max = 64;

// Joining pieces, and their ends.

/// Lines that stay this close across a change, plus twice `impossible_drift`, both hold near it.
inline constexpr double small_change_ns = 1e6;
/// A second change can hide among so many pairs next to a cut, and move the offset by this many
/// times their jitter: about `outlier_sigmas`.
inline constexpr std::size_t guarded_pairs = 96;
inline constexpr double guard_in_jitters = 9;
/// In ppm/s. The rate of a clock that has changed is known no better than with this wander, to
/// about 100 ppm, since so slight a slew can hide.
inline constexpr double restless_wander = 128;
/// An event that announces a change lies this close to it.
inline constexpr double announcement_reach_ns = 1e6;
/// A kind of announcement that comes so often with no change is idle talk.
inline constexpr std::size_t idle_announcements = 3;
/// An outermost message this many times slower than the usual may lie beyond a step.
inline constexpr double slow_end_in_latencies = 20;
/// A silence may hide a wrap if it is this multiple of the longest that pairs have vouched for, or
/// this share of the wrap.
inline constexpr double odd_silence_factor = 1.25;
inline constexpr double odd_silence_share = 1.0 / 16;
/// Two clocks that both wrap may both sleep in a silence this many times the usual one.
inline constexpr double shared_sleep_in_spacings = 32;
/// If more pairs than this are rejected, the rule is false and none is kept.
inline constexpr double most_rejected_share = 1.0 / 3;
/// A piece with one direction only, on a link with two, needs this many pairs to be no accident.
inline constexpr std::size_t fewest_in_one_way_piece = 32;

// Cycles.

/// A limit that another path improves by less is only rounded differently.
inline constexpr double least_gain_ns = 8;
/// Each sweep carries a gain one hop against the order of the links, and few rigs have more.
inline constexpr std::size_t most_cycle_sweeps = 8;
/// A link is checked against the paths at this many of its pairs.
inline constexpr std::size_t most_checked_pairs = 1024;
/// If more of those miss, the link is false as a whole.
inline constexpr double most_conflicts_share = 0.05;

// Size.

/// A fit takes at most about this many pairs, evenly spread, and then judges the others.
inline constexpr std::size_t most_fitted_pairs = std::size_t{1} << 19U;
/// It also takes the first and last of each of this many spans, so that quiet times lose none.
inline constexpr std::size_t sampled_spans = std::size_t{1} << 13U;
/// From this tick on, the messages around an event place it better than its reading does.
inline constexpr double coarse_tick_ns = 4e3;

}  // namespace tracebraid::clock::threshold
