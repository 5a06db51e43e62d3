#pragma once

#include <array>
#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/bytes.hpp"

namespace tracebraid {

/// Text that stays where it is while its source lives, so that its address can stand for it.
using Name = const std::string*;

using NameMap = std::unordered_map<std::string_view, Name>;

/// Keeps each text once. Safe to use from many threads.
class NamePool {
public:
  Name intern(std::string_view text) {
    const std::scoped_lock lock(mutex_);
    if (const auto found = names_.find(text); found != names_.end()) {
      return found->second;
    }
    const std::string& kept = texts_.emplace_back(text);
    names_.emplace(kept, &kept);
    return &kept;
  }

private:
  std::mutex mutex_;
  std::deque<std::string> texts_;
  NameMap names_;
};

/// One thread's way to a pool, which takes the lock once for each text.
class NameCache {
public:
  explicit NameCache(NamePool& pool) : pool_(pool) {}

  [[gnu::always_inline]] Name operator()(std::string_view text) {
    Name& recent = recent_[quick_hash(text) >> (64 - recent_bits)];
    if (recent == nullptr || *recent != text) [[unlikely]] {
      recent = look_up(text);
    }
    return recent;
  }

private:
  static constexpr unsigned recent_bits = 10;

  /// Of the length and both ends, where names mostly differ.
  static std::uint64_t quick_hash(std::string_view text) {
    const char* const end = text.data() + text.size();
    if (text.size() >= 8) {
      return hash_with(hash_with(text.size(), load_little<std::uint64_t>(text.data())),
                       load_little<std::uint64_t>(end - 8));
    }
    std::uint64_t bytes = 0;
    for (const char c : text) {
      bytes = bytes << 8U | static_cast<std::uint8_t>(c);
    }
    return bytes * hash_multiplier;
  }

  Name look_up(std::string_view text) {
    if (const auto found = names_.find(text); found != names_.end()) {
      return found->second;
    }
    const Name name = pool_.intern(text);
    names_.emplace(*name, name);
    return name;
  }

  NamePool& pool_;
  NameMap names_;
  std::array<Name, 1U << recent_bits> recent_{};
};

}  // namespace tracebraid
