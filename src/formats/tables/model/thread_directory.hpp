#pragma once

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "meaning/tracks.hpp"
#include "model/braid.hpp"

namespace tracebraid::tables {

/// Every thread as the end of the trace knows it. A thread may get its name or its process late, so
/// this takes a pass, which is made on first use. Safe to use from many threads.
class ThreadDirectory {
public:
  struct Entry {
    meaning::ThreadId id = meaning::no_thread;
    std::string_view source;
    std::string machine;
    std::optional<std::int64_t> pid;
    std::int64_t tid = 0;
    std::string name;
    std::string process;
  };

  explicit ThreadDirectory(const Braid& braid) : braid_(braid) {}

  [[nodiscard]] const Braid& braid() const { return braid_; }
  /// By ThreadId.
  [[nodiscard]] const std::vector<Entry>& entries() const;

private:
  const Braid& braid_;
  mutable std::mutex mutex_;
  mutable std::optional<std::vector<Entry>> entries_;
};

}  // namespace tracebraid::tables
