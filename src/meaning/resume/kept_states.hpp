#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cache/index.hpp"
#include "model/time.hpp"

namespace tracebraid::meaning {

/// The model's states in the index, each as it was after all events before its time. A run that
/// gets further than those before it adds its own.
class KeptStates {
public:
  explicit KeptStates(cache::Index index);

  struct State {
    Time time;
    std::string bytes;
  };
  /// The last one at or before `time`.
  [[nodiscard]] std::optional<State> last_by(Time time);

  /// Whether a state at this time would be added.
  [[nodiscard]] bool wants(Time time) const {
    return index_.is_on() && (times_.empty() || time > times_.back());
  }
  void add(Time time, std::string_view bytes);
  void commit();

private:
  cache::Index index_;
  std::optional<cache::Section> section_;  // The states, and then their times.
  std::vector<Time> times_;
  std::optional<cache::SectionWriter> writer_;
};

}  // namespace tracebraid::meaning
