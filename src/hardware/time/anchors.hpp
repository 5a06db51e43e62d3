#pragma once

#include <cstdint>
#include <deque>

#include "hardware/flow/tape.hpp"
#include "hardware/time/survey.hpp"

namespace tracebraid::coresight {

/// A point where both the time and the work done are known: a trusted timestamp, or the end.
struct Anchor {
  static constexpr std::uint64_t end = ~std::uint64_t{0};

  std::uint64_t number = 0;  ///< As a Survey counts timestamps, or `end`.
  std::uint32_t epoch = 0;
  std::uint64_t reading = 0;
  Work work{};
  bool clock_changed = false;
  /// Since the anchor before: the places where instructions went uncounted, and cycles too.
  std::uint64_t instruction_breaks = 0;
  std::uint64_t cycle_breaks = 0;
};

/// Whether work went uncounted at this step.
[[nodiscard]] bool is_break(const Step& step, bool of_cycles);

/// Picks the anchors out of a unit's tapes.
class AnchorFinder {
public:
  /// Between two tapes.
  struct Progress {
    std::size_t run = 0;
    Work work{};
    Anchor next;
  };

  explicit AnchorFinder(const Survey& survey) : survey_(survey) {}

  [[nodiscard]] Progress progress() const { return {run_, before_, next_}; }
  void go_on_from(const Progress& progress) {
    run_ = progress.run;
    before_ = progress.work;
    next_ = progress.next;
  }

  void scan(const Tape& tape);
  void finish();
  /// The first anchor from `number` on, if it has been found. Earlier ones are dropped.
  [[nodiscard]] const Anchor* from(std::uint64_t number);

private:
  void add_timestamp(const Step& step);

  const Survey& survey_;
  std::size_t run_ = 0;
  Work before_{};
  Anchor next_;
  std::deque<Anchor> found_;
};

}  // namespace tracebraid::coresight
