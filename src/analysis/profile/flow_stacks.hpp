#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "analysis/code/ranges.hpp"
#include "analysis/profile/stack_tree.hpp"
#include "hardware/rows/range_timer.hpp"
#include "meaning/vocabulary.hpp"

namespace tracebraid::analysis {

/// Sums the ranges of instruction traces by the calls that the model has open around them.
///
/// Ranges and not slices carry the weight, because they also cover a function whose call was before
/// the trace began, and because their addresses tell the line and the inlined functions.
class FlowStacks final : public meaning::Vocabulary {
public:
  /// Beyond this many, which take some 150 MB in all, ranges lose their callers. Only deep
  /// recursion by several ways makes so many.
  static constexpr std::size_t most_stacks = 1'000'000;

  FlowStacks(meaning::Model& model, Time window_begin);

  bool bind(const meaning::Candidate& candidate, std::vector<meaning::Handler>& handlers) override;

  /// By source: it has program flow.
  [[nodiscard]] const std::vector<bool>& sources() const { return sources_; }
  void write(Profile::Weight weight, bool shows_inlined, StackTree& out) const;

private:
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  /// A stack of open calls.
  struct Call {
    std::uint32_t caller = none;  ///< None for the empty stack of a track.
    std::uint32_t site = none;    ///< The range that ran last in the caller.
    meaning::NameId name = 0;     ///< Of its slice.
  };
  /// The empty stack of a track.
  struct Root {
    std::uint32_t source;
    meaning::TrackId track;
    std::string context;  ///< Empty: the track's own name tells best whose it is.
  };
  struct Level {
    meaning::SliceId slice = meaning::no_slice;
    std::uint32_t call = 0;
    std::uint32_t last_range = none;
  };
  struct Core {
    coresight::RangeTimer timer;
    meaning::TrackId track = meaning::no_track;  ///< Of its last range.
  };
  struct Sum {
    std::uint32_t call;
    std::uint32_t range;  ///< None for instructions whose way the trace left out.
    std::uint64_t instructions = 0;
    std::uint64_t time = 0;
  };
  struct ContextFields;
  class Writer;

  void take_range(meaning::Occurrence& event, std::uint32_t range, const ContextFields& fields);
  void take_unfollowed(meaning::Occurrence& event);
  [[nodiscard]] Core& core_of(const meaning::Occurrence& event) { return cores_[&event.stream]; }
  [[nodiscard]] std::vector<Level>& levels_of(meaning::TrackId track);
  void add_root(const Root& root);
  /// Brings the levels of a track up to date with its open slices, and returns the innermost.
  [[nodiscard]] Level& innermost(meaning::TrackId track);
  [[nodiscard]] bool has_room() const { return calls_.size() + sums_.size() < most_stacks; }
  /// None for a new one for which there is no room.
  [[nodiscard]] std::uint32_t number_of(const Call& call);
  [[nodiscard]] Sum& sum_of(meaning::TrackId track, std::uint32_t call, std::uint32_t range);

  Time window_begin_;
  meaning::NameId too_many_ = intern("[further stacks]");
  bool has_overflowed_ = false;
  RangeTable table_;
  std::vector<bool> sources_;
  std::unordered_map<const meaning::StreamState*, Core> cores_;
  std::vector<std::vector<Level>> levels_;  ///< By track. The first is that of its Root.
  std::map<std::uint32_t, Root> roots_;     ///< By call.
  std::vector<Call> calls_;
  std::unordered_map<IdKey, std::uint32_t, IdKey::Hash> call_numbers_;
  std::vector<Sum> sums_;
  std::unordered_map<IdKey, std::uint32_t, IdKey::Hash> sum_numbers_;
};

}  // namespace tracebraid::analysis
