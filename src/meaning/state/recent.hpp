#pragma once

#include <cstdint>
#include <tuple>
#include <unordered_map>

namespace tracebraid::meaning {

/// A map of bounded size for messages in flight: it holds at least the last 65,536 entries.
template <typename T>
class Recent {
public:
  void put(std::uint64_t key, const T& value) {
    if (young_.size() == generation) {
      old_ = std::move(young_);
      young_.clear();
    }
    young_[key] = value;
  }

  /// Null if there is none.
  T* find(std::uint64_t key) {
    for (auto* entries : {&young_, &old_}) {
      if (const auto found = entries->find(key); found != entries->end()) {
        return &found->second;
      }
    }
    return nullptr;
  }

  void erase(std::uint64_t key) {
    young_.erase(key);
    old_.erase(key);
  }

  static auto members(auto& self) { return std::tie(self.young_, self.old_); }

private:
  static constexpr std::size_t generation = 65'536;

  std::unordered_map<std::uint64_t, T> young_;
  std::unordered_map<std::uint64_t, T> old_;
};

}  // namespace tracebraid::meaning
