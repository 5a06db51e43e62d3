#pragma once

#include <cstddef>

// Every figure that decides which events are paired. docs/clock-method.md says where each is used.
// The scatter of a track is the median distance of a pair from where the pairs before it point to.

namespace tracebraid::match::threshold {

// Finding the offset at which repeating keys belong together.

/// An offset is tried on this many events. Their median tells scatters apart to about 20%.
inline constexpr std::size_t trial_steps = 48;
/// A shorter trial fits between two changes of a clock.
inline constexpr std::size_t short_trial_steps = 12;
/// A trial moves on by the nearest of this many events, so a lost or spurious one does no harm.
inline constexpr std::size_t events_per_move = 4;
/// Trials start from this many events, spread evenly, of which one lies where the traces overlap.
inline constexpr std::size_t trial_starts = 8;
/// Events that come faster than the latency varies show their rhythm this many apart.
inline constexpr std::size_t widest_stride = 16;
/// At most this many partners are tried for one start, and this many of them near a hint.
inline constexpr std::size_t most_partners = 65536;
inline constexpr std::size_t most_hinted_partners = 64;
/// An offset with less than this multiple of the best one's scatter fits as well.
inline constexpr double rival_in_scatters = 2.5;
/// Short trials differ by chance, so they need a wider lead.
inline constexpr double short_rival_in_scatters = 8;
/// A scatter below this share of the time between events is no chance.
inline constexpr double calm_share = 1.0 / 30;
/// A further track has at most this multiple of the first one's scatter.
inline constexpr double sibling_in_scatters = 3;
/// The search for further tracks stops at this many look-ups for each event, plus the next.
inline constexpr std::size_t lookups_per_event = 1000;
inline constexpr std::size_t least_lookups = 4'000'000;

// Following it.

/// An event is on the track within this many scatters: all but 0.1% of an exponential tail.
inline constexpr double gate_in_scatters = 10;
/// A pulse has no tail.
inline constexpr double pulse_gate_in_scatters = 6;
/// The gate widens by this share of the time since the last pair: a change of temperature.
inline constexpr double unknown_drift = 200e-6;
/// The track is lost after so many events in a row are off it.
inline constexpr int most_misses = 32;
/// Or when the median of so many pairs is this many scatters off it, twice what the truth shows.
inline constexpr std::size_t hits_for_calm = 48;
inline constexpr double restless_in_scatters = 3;
/// Its last pairs are dropped while they could be chance with more than these odds.
inline constexpr double chance_odds = 1e-4;
/// Pairs are sought a little beyond a track if a stranger is this unlikely to be in the gate.
inline constexpr double distinctive_key_odds = 1e-3;
/// So many events on both sides beyond the last track show that it was lost, and did not end.
inline constexpr std::size_t fewest_left_over = 12;

// Pairing along it.

/// Events of one key this close together may be one message. Few networks hold one for longer.
inline constexpr double longest_latency_ns = 5e7;
/// A run of pairs this many times noisier than the calmest tenth, and this many times its own noise
/// away from the others, has keys that came round again.
inline constexpr double noisy_run_in_jitters = 30;
inline constexpr double far_run_in_jitters = 50;
/// If more of the unique keys than this arrive twice, they came round again, and none is false.
inline constexpr double most_doubles_share = 0.05;
/// Pairs whose jitter is more than this share of their spacing follow no rhythm.
inline constexpr double aimless_share = 1.0 / 16;
/// Another sender explains an arrival if its pairs are this many times calmer.
inline constexpr double calmer_sender_factor = 30;

// Discovery.

/// Fewer values or events prove no rule.
inline constexpr std::size_t fewest_values = 16;
/// Two columns may be one key if their samples share this many values, and this share of them.
inline constexpr std::size_t fewest_shared = 8;
inline constexpr double least_shared_share = 0.2;
/// Each candidate costs a pairing, so only this many are tried for each four devices.
inline constexpr std::size_t most_candidates = 96;
/// An event whose field `name` has more values than this is not several events in one.
inline constexpr std::size_t most_event_names = 64;
/// Of more devices than this with the same events, a few stand for all.
inline constexpr std::size_t most_alike_devices = 12;
/// An echo repeats pauses this many times more closely than they resemble each other.
inline constexpr double echo_fidelity = 8;
/// A periodic pulse with a count is taken on its name if its jitter is below this share of its
/// period.
inline constexpr double steady_pulse_share = 1e-3;
/// A round trip of which more pairs than this are rejected is none.
inline constexpr double most_rejected_share = 0.05;

// Size.

/// The offset is sought among about this many events of each side, chosen by their keys.
inline constexpr std::size_t most_sampled_events = std::size_t{1} << 18U;
/// Where more senders times receivers share one key, only a hub among them talks to the others.
inline constexpr std::size_t most_pairs_of_devices = 1024;
/// The events that all workers together gather before they sort them onto tape: 20 MiB.
inline constexpr std::size_t events_in_memory = std::size_t{1} << 19U;

}  // namespace tracebraid::match::threshold
