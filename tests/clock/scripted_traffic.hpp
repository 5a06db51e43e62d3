#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tracebraid::testing {

/// Plays `script` on three devices whose true time is known, aligns them by their traffic, and
/// returns the first promise that the result breaks, or nothing.
///
/// Any bytes are a script, in words of four, and one word can stand for a hundred messages:
///
///     word 0     the rules: latency, `min`, `max`, `within`, `auto`
///     words 1-2  the clock of the second and of the third device: rate, drift, start, wrapping
///     then       a step each: what happens, between whom, and two amounts
[[nodiscard]] std::string broken_promise_of_traffic(std::span<const std::uint8_t> script);

}  // namespace tracebraid::testing
