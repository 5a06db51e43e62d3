#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "base/cache/index.hpp"
#include "meaning/state/output.hpp"

namespace tracebraid::meaning {

/// The model's states in the index, each as it was after all events before its time. A run that
/// gets further than those before it adds its own.
class KeptStates {
public:
  /// `keep` lists the whole state, of which `output` is a part.
  KeptStates(cache::Index index, Output& output, std::function<void(Keeper&)> keep);

  /// Restores the last state at or before `time`, if there is one, and returns its time. What it
  /// restores lasts as long as this does.
  [[nodiscard]] std::optional<Time> restore_by(Time time);

  /// The model is about to take an event of this time.
  void expect(Time time) {
    if (events_ > next_due_ && time > output_.now.time) [[unlikely]] {
      save(time);
    }
    ++events_;
  }
  /// The model has taken all events before this time, and no more states follow.
  void finish(Time time);

private:
  void save(Time time);
  void add(Time time, std::string_view bytes);

  cache::Index index_;
  Output& output_;
  std::function<void(Keeper&)> keep_;
  std::optional<cache::Section> section_;  // The states, and then their times.
  std::vector<Time> times_;
  std::optional<cache::SectionWriter> writer_;
  RestoredEvents restored_;
  std::uint64_t events_ = 0;  // Since the first of the timeline.
  std::uint64_t next_due_ = 0;
};

}  // namespace tracebraid::meaning
