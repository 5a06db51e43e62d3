#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <unordered_map>

#include "base/bytes.hpp"
#include "tracebraid/profile.hpp"

namespace tracebraid::analysis {

inline constexpr std::string_view unknown_function = "[unknown]";

/// Two or three numbers as the key of a hash table.
struct IdKey {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  std::uint32_t third = 0;

  bool operator==(const IdKey&) const = default;
  struct Hash {
    std::size_t operator()(const IdKey& key) const noexcept {
      return ((key.first * hash_multiplier + key.second) * hash_multiplier) + key.third;
    }
  };
};

/// Builds a Profile in which each thread, frame and stack is there once.
class StackTree {
public:
  /// A stack of one thread, which may be the empty one.
  struct Stack {
    std::uint32_t thread = 0;
    std::uint32_t node = Profile::Node::root;
  };

  explicit StackTree(Profile::Weight weight) { profile_.weight = weight; }

  [[nodiscard]] Stack empty_stack(const std::string& source, const std::string& thread);
  [[nodiscard]] std::uint32_t frame(const Profile::Frame& frame);
  [[nodiscard]] Stack push(Stack stack, std::uint32_t frame);
  [[nodiscard]] Stack push(Stack stack, std::string_view function) {
    return push(stack, frame({.function = std::string(function)}));
  }
  /// `stack` is not empty.
  void add(Stack stack, std::uint64_t weight) { profile_.nodes[stack.node].self += weight; }

  /// Without the stacks and threads that weigh nothing.
  [[nodiscard]] Profile finish() &&;

private:
  Profile profile_;
  std::map<std::pair<std::string, std::string>, std::uint32_t> threads_;
  std::map<std::tuple<std::string, std::string, std::uint32_t, bool>, std::uint32_t> frames_;
  std::unordered_map<IdKey, std::uint32_t, IdKey::Hash> nodes_;
};

/// By node: its own weight and that of all nodes below it.
[[nodiscard]] std::vector<std::uint64_t> totals_of(const Profile& profile);

/// The same with one frame for each function, which has the line with the most weight. With
/// `joins_threads`, also with one nameless thread for each source.
[[nodiscard]] Profile by_function(const Profile& profile, bool joins_threads = false);

}  // namespace tracebraid::analysis
