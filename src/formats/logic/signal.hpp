#pragma once

#include <span>
#include <string>
#include <vector>

#include "model/batch.hpp"

namespace tracebraid::logic {

/// The one clock of a recording.
inline constexpr ClockIndex sample_clock = 0;

/// A pin, a bus or a voltage. Each change of it is an event of its name, with the field `value`.
class Signal {
public:
  /// `value` is null for a signal whose values are text.
  Signal(std::string name, const TypePtr& value);

  [[nodiscard]] const std::string& name() const { return known_.name; }
  [[nodiscard]] bool is_numeric() const { return !unknown_.fields.empty(); }

private:
  friend class Changes;

  EventClass known_;
  EventClass unknown_;  // For levels such as x and z: no `value`, but a `state`.
};

/// The type of an integer of 1 to 64 bits.
[[nodiscard]] TypePtr bits_type(unsigned width);

/// Is told the values of signals, and adds those that are changes to a batch.
class Changes {
public:
  explicit Changes(std::span<const Signal> signals) : signals_(signals), states_(signals.size()) {}

  void write_to(Batch& batch) { batch_ = &batch; }

  /// For the values that follow. A time that runs backwards or past `last` cannot be right: the
  /// values then stay at the time before, with no bound, and the result is false.
  bool move_to(std::uint64_t time, std::uint64_t last) {
    const bool is_sound = time >= ticks(now_) && time <= last;
    now_ = is_sound ? Reading{time} : now_;
    error_ = is_sound ? 0 : no_bound;
    return is_sound;
  }

  /// An integer, or the bits of a real.
  [[gnu::always_inline]] void set(std::uint32_t signal, Slot value) {
    if (replace(signal, {value, State::Kind::number})) {
      *batch_->add(signals_[signal].known_, 0, sample_clock, now_, error_) = value;
    }
  }

  /// The value of a signal of text, or what a numeric one shows in place of a number.
  void set_text(std::uint32_t signal, std::string_view text);

  /// Its next value counts as a change, whatever it is.
  void forget(std::uint32_t signal) { states_[signal] = {}; }

  void add_gap(std::uint64_t lost_bytes);

private:
  struct State {
    enum class Kind : std::uint8_t { none, number, text };

    Slot value = 0;  // Of text, its hash.
    Kind kind = Kind::none;

    bool operator==(const State&) const = default;
  };

  bool replace(std::uint32_t signal, State state) {
    const bool differs = states_[signal] != state;
    states_[signal] = state;
    return differs;
  }

  std::span<const Signal> signals_;
  std::vector<State> states_;
  Batch* batch_ = nullptr;
  Reading now_{};
  std::int64_t error_ = 0;
};

}  // namespace tracebraid::logic
