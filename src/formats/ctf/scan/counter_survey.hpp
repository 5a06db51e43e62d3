#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <vector>

#include "formats/ctf/decode/scaled_counter.hpp"
#include "formats/ctf/schema.hpp"

namespace tracebraid::ctf {

/// A position in a stream: a file and a bit.
using StreamPlace = std::pair<const StreamFile*, std::uint64_t>;

/// What the metadata and the user say of the counter behind a stream's timestamps.
struct GivenCounter {
  unsigned bits = 64;  ///< Its width, where the timestamps are its own ticks.
  std::uint64_t frequency = Clock().frequency;  ///< Of the timestamps, in Hz.
  const ScaledCounter* scale = nullptr;
};

/// A place where the timestamps fall, by a wrap or by a reset.
struct ExplainedFall {
  StreamPlace place;
  std::uint64_t time_before;  ///< Since the last reset, with the timestamps' own wraps counted.
  std::uint64_t reading;      ///< After it.
  std::uint64_t step;         ///< The time that passes if it is a wrap.
  bool is_reset;
};

/// What a stream's timestamps show of the counter behind them.
struct CounterRules {
  unsigned bits = 64;  ///< Less than the timestamps have, if the counter is narrower.
  std::set<StreamPlace> resets;
  const ScaledCounter* scale = nullptr;
  std::uint64_t start = 0;  ///< The time at which the stream begins, where `scale` needs it.
};

/// Watches a stream's widest timestamps, and explains each place where they fall: as a wrap, as a
/// reset, or as a mere step back.
class CounterSurvey {
public:
  enum class Origin : std::uint8_t { event_or_packet, packet_end, after_banner };

  CounterSurvey(unsigned timestamp_bits, const GivenCounter& given);

  void observe(std::uint64_t reading, StreamPlace place, Origin origin);
  /// Readings were passed over, and the last of them was `reading`.
  void skip_to(std::uint64_t reading);

  [[nodiscard]] CounterRules conclude() const;

  [[nodiscard]] const GivenCounter& given() const { return given_; }
  [[nodiscard]] std::uint64_t highest() const { return highest_; }
  /// Of those that are no fall.
  [[nodiscard]] std::uint64_t longest_step() const {
    return std::max(longest_steps_[0], longest_steps_[1]);
  }
  /// As in Clock.
  [[nodiscard]] std::uint64_t wrap_period(const CounterRules& rules) const;
  [[nodiscard]] std::vector<ExplainedFall> explained_falls(const CounterRules& rules) const;

private:
  struct Fall {
    StreamPlace place;
    Origin origin;
    std::uint64_t from;
    std::uint64_t to;
    bool lasts;  // Not a single wild reading.
  };

  [[nodiscard]] unsigned counter_bits() const;
  [[nodiscard]] bool is_reset(const Fall& fall, unsigned bits) const;
  [[nodiscard]] std::uint64_t longest_step(Origin origin) const;
  [[nodiscard]] std::uint64_t step_as_wrap(const Fall& fall, unsigned bits) const;
  [[nodiscard]] std::uint64_t find_start(const CounterRules& rules) const;

  unsigned bits_;
  GivenCounter given_;
  std::vector<std::uint64_t>
      first_readings_;  // Only of a scaled counter, and up to its first fall.
  std::vector<Fall> falls_;
  std::uint64_t count_ = 0;
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;
  std::uint64_t before_last_ = 0;
  std::uint64_t highest_ = 0;
  std::array<std::uint64_t, 2> longest_steps_{};  // To an event or a packet, and to a packet's end.
  bool has_just_fallen_ = false;
};

}  // namespace tracebraid::ctf
