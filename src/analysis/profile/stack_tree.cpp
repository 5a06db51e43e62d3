#include "analysis/profile/stack_tree.hpp"

#include <algorithm>
#include <cassert>

namespace tracebraid {
namespace analysis {
namespace {

constexpr std::uint32_t root_node = Profile::Node::root;

/// The place of `item` in `items`, to which it is added if `ids` lacks its key.
template <typename Ids, typename Item>
std::uint32_t place_of(Ids& ids, typename Ids::key_type key, std::vector<Item>& items,
                       const Item& item) {
  const auto [entry, is_new] = ids.try_emplace(std::move(key), items.size());
  if (is_new) {
    items.push_back(item);
  }
  return entry->second;
}

/// By frame: the one that stands for its function. Functions of one name and file are one.
std::vector<std::uint32_t> heaviest_frames(const Profile& profile) {
  const std::vector<std::uint64_t> totals = totals_of(profile);
  std::vector<std::uint64_t> self(profile.frames.size());
  std::vector<std::uint64_t> total(profile.frames.size());
  for (std::size_t node = 0; node < totals.size(); ++node) {
    self[profile.nodes[node].frame] += profile.nodes[node].self;
    total[profile.nodes[node].frame] += totals[node];
  }
  std::map<std::tuple<std::string_view, std::string_view, bool>, std::uint32_t> heaviest;
  const auto of_function = [&](std::uint32_t index) -> std::uint32_t& {
    const Profile::Frame& frame = profile.frames[index];
    return heaviest.try_emplace({frame.function, frame.file, frame.is_inlined}, index)
        .first->second;
  };
  std::vector<std::uint32_t> frames(profile.frames.size());
  for (std::uint32_t index = 0; index < frames.size(); ++index) {
    std::uint32_t& best = of_function(index);
    best = std::tie(self[index], total[index]) > std::tie(self[best], total[best]) ? index : best;
  }
  for (std::uint32_t index = 0; index < frames.size(); ++index) {
    frames[index] = of_function(index);
  }
  return frames;
}

}  // namespace

StackTree::Stack StackTree::empty_stack(const std::string& source, const std::string& thread) {
  return {place_of(threads_, {source, thread}, profile_.threads, {source, thread})};
}

std::uint32_t StackTree::frame(const Profile::Frame& frame) {
  return place_of(frames_, {frame.function, frame.file, frame.line, frame.is_inlined},
                  profile_.frames, frame);
}

StackTree::Stack StackTree::push(Stack stack, std::uint32_t frame) {
  return {stack.thread, place_of(nodes_, {stack.node, frame, stack.thread}, profile_.nodes,
                                 {stack.node, stack.thread, frame})};
}

Profile StackTree::finish() && {
  nodes_ = {};
  const std::vector<std::uint64_t> totals = totals_of(profile_);
  Profile kept{.weight = profile_.weight};
  std::unordered_map<std::uint32_t, std::uint32_t> threads;
  std::unordered_map<std::uint32_t, std::uint32_t> frames;
  std::vector<std::uint32_t> places(totals.size());
  for (std::size_t index = 0; index < totals.size(); ++index) {
    if (const Profile::Node& node = profile_.nodes[index]; totals[index] != 0) {
      places[index] = static_cast<std::uint32_t>(kept.nodes.size());
      kept.nodes.push_back(
          {node.parent != root_node ? places[node.parent] : root_node,
           place_of(threads, node.thread, kept.threads, profile_.threads[node.thread]),
           place_of(frames, node.frame, kept.frames, profile_.frames[node.frame]), node.self});
    }
  }
  return kept;
}

std::vector<std::uint64_t> totals_of(const Profile& profile) {
  std::vector<std::uint64_t> totals(profile.nodes.size());
  for (std::size_t index = totals.size(); index-- > 0;) {
    const Profile::Node& node = profile.nodes[index];
    totals[index] += node.self;
    if (node.parent != root_node) {
      assert(node.parent < index);
      totals[node.parent] += totals[index];
    }
  }
  return totals;
}

Profile by_function(const Profile& profile, bool joins_threads) {
  StackTree tree(profile.weight);
  std::vector<StackTree::Stack> roots;
  for (const Profile::Thread& thread : profile.threads) {
    roots.push_back(tree.empty_stack(thread.source, joins_threads ? "" : thread.name));
  }
  std::vector<std::uint32_t> frames = heaviest_frames(profile);
  for (std::uint32_t& frame : frames) {
    frame = tree.frame(profile.frames[frame]);
  }
  std::vector<StackTree::Stack> stacks;
  for (const Profile::Node& node : profile.nodes) {
    stacks.push_back(tree.push(node.parent != root_node ? stacks[node.parent] : roots[node.thread],
                               frames[node.frame]));
    tree.add(stacks.back(), node.self);
  }
  return std::move(tree).finish();
}

}  // namespace analysis

std::vector<Profile::Function> Profile::functions() const {
  const std::vector<std::uint32_t> stands_for = analysis::heaviest_frames(*this);
  const std::vector<std::uint64_t> totals = analysis::totals_of(*this);

  // Numbers the nodes depth first, so that those below one are the `sizes` that follow its number.
  std::vector<std::uint32_t> sizes(nodes.size(), 1);
  for (std::size_t index = nodes.size(); index-- > 0;) {
    if (nodes[index].parent != Node::root) {
      sizes[nodes[index].parent] += sizes[index];
    }
  }
  std::vector<std::uint32_t> in_order(nodes.size());
  std::vector<std::uint32_t> next_below(nodes.size());
  std::uint32_t next_root = 0;
  for (std::uint32_t index = 0; index < nodes.size(); ++index) {
    std::uint32_t& next =
        nodes[index].parent != Node::root ? next_below[nodes[index].parent] : next_root;
    in_order[next] = index;
    next_below[index] = next + 1;
    next += sizes[index];
  }

  std::vector<Function> all;
  std::vector<std::uint32_t> counted_up_to;  // By function: a node before this one is a recursion.
  std::unordered_map<analysis::IdKey, std::uint32_t, analysis::IdKey::Hash> places;
  for (std::uint32_t number = 0; number < nodes.size(); ++number) {
    const std::uint32_t index = in_order[number];
    const Function key{nodes[index].thread, stands_for[nodes[index].frame]};
    const std::uint32_t place = analysis::place_of(places, {key.thread, key.frame}, all, key);
    counted_up_to.resize(all.size());
    all[place].self += nodes[index].self;
    if (number >= counted_up_to[place]) {
      all[place].total += totals[index];
      counted_up_to[place] = number + sizes[index];
    }
  }
  std::ranges::stable_sort(all, std::greater(), [](const Function& function) {
    return std::pair(function.self, function.total);
  });
  return all;
}

}  // namespace tracebraid
