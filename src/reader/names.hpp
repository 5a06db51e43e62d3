#pragma once

#include <deque>
#include <mutex>
#include <string>
#include <string_view>
#include <unordered_map>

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

  Name operator()(std::string_view text) {
    if (const auto found = names_.find(text); found != names_.end()) {
      return found->second;
    }
    const Name name = pool_.intern(text);
    names_.emplace(*name, name);
    return name;
  }

private:
  NamePool& pool_;
  NameMap names_;
};

}  // namespace tracebraid
