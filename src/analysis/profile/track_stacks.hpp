#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "analysis/profile/stack_tree.hpp"
#include "meaning/state/model.hpp"

namespace tracebraid::analysis {

/// A track as a profile calls it: "worker 4711", or the names of the tracks down to it.
[[nodiscard]] std::string label_of(const meaning::Model& model, meaning::TrackId track);

/// Sums slices by stack. A slice comes before its parent, so its stack is not known yet: the slices
/// inside an open one are kept as a tree, which is merged into the next tree up when that one ends.
class SliceTrees {
public:
  void add(const meaning::Slice& slice);
  /// Adds the time of the slices of each source for which `wanted` is set, and then clears that.
  void write(const meaning::Model& model, std::vector<bool>& wanted, StackTree& out);

private:
  /// Trees refer to each other by their place in `trees_`, so no depth can exhaust the stack.
  using TreeId = std::uint32_t;
  using Children = std::map<meaning::NameId, TreeId>;
  using Home = std::pair<std::uint32_t, meaning::TrackId>;  ///< With the source.

  struct Tree {
    std::uint64_t self = 0;
    Children children;
  };
  struct Open {
    Home home;
    Children inside;
  };

  [[nodiscard]] TreeId add_tree(Tree tree);
  void merge(Children& into, Children from);

  std::deque<Tree> trees_;
  std::vector<TreeId> unused_;
  std::map<meaning::SliceId, Open> open_;
  std::map<Home, Children> tracks_;
};

/// Sums stack samples by stack.
class SampleSums {
public:
  void add(const meaning::Sample& sample, const meaning::Activity& activity);
  /// For time, only the samples of a clock count, each as its period.
  void write(const meaning::Model& model, Profile::Weight weight, const std::vector<bool>& wanted,
             StackTree& out) const;

private:
  struct Origin {
    std::uint32_t source;
    meaning::ThreadId thread;
    std::optional<std::uint32_t> cpu;  ///< Where there is no thread.
    meaning::NameId event;

    auto operator<=>(const Origin&) const = default;
  };
  struct Sum {
    std::uint64_t count = 0;
    std::uint64_t periods = 0;
  };

  std::map<Origin, std::map<std::vector<meaning::NameId>, Sum>> sums_;
  std::vector<meaning::NameId> stack_;
};

}  // namespace tracebraid::analysis
