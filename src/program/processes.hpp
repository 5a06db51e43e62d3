#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace tracebraid {

/// A part of a file in the memory of a process.
struct Mapping {
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  std::uint64_t file_offset = 0;
  std::uint32_t file = 0;  ///< A number of the caller's choice.

  [[nodiscard]] std::uint64_t offset_of(std::uint64_t inside) const {
    return inside - address + file_offset;
  }
};

/// The threads and address spaces of an operating system through time. Tell it what happened, in
/// order, and `finish`. It then answers for any instant, to any number of threads.
class Processes {
public:
  /// Any number that grows with time.
  using Instant = std::uint64_t;
  using Id = std::int32_t;

  static constexpr Instant never = ~Instant{0};
  /// The process that has the kernel's mappings.
  static constexpr Id kernel = -1;

  struct Thread {
    Instant since = 0;
    Id pid = 0;
    std::string name;
  };

  /// The memory of one process between two changes.
  struct Layout {
    std::uint32_t space = 0;     ///< A new one begins at each fork and exec. 0 is empty.
    std::uint32_t mappings = 0;  ///< How many have been made in it.

    auto operator<=>(const Layout&) const = default;
  };

  void name(Instant now, Id pid, Id tid, std::string_view name);
  /// A new thread, which starts with the name of its parent.
  void clone(Instant now, Id parent_tid, Id pid, Id tid);
  /// A new process, which starts with the memory of its parent, if it has one.
  void fork(Instant now, std::optional<Id> parent_pid, Id pid);
  /// The old mappings show where no new one covers them, because stacks that are sampled inside
  /// exec still point there.
  void exec(Instant now, Id pid) { fork(now, pid, pid); }
  void map(Instant now, Id pid, const Mapping& mapping);
  void finish();

  /// Null if nothing was told of it. Before the first that was told, it is as it was then.
  [[nodiscard]] const Thread* thread_at(Id tid, Instant now) const;
  [[nodiscard]] Layout layout_at(Id pid, Instant now) const;
  /// Until when `thread_at` gives what it does at `now`, or `never`.
  [[nodiscard]] Instant next_rename(Id tid, Instant now) const;
  /// When the process's layout next changes after `now`, or `never`.
  [[nodiscard]] Instant next_change(Id pid, Instant now) const;

  [[nodiscard]] const Mapping* mapping_at(Layout layout, std::uint64_t address) const;
  /// For code that surely ran, but perhaps later than `layout`: if nothing is mapped there yet, the
  /// first that will be, up to the exec after the next.
  [[nodiscard]] const Mapping* mapping_from(Layout layout, std::uint64_t address) const;

private:
  /// Mappings cover each other, so a segment tree over their ends finds all that hold an address.
  struct Space {
    Layout inherited;
    std::uint32_t next = 0;  ///< What exec makes of it.
    std::vector<Mapping> mappings;
    std::vector<std::uint64_t> edges;
    std::vector<std::vector<std::uint32_t>> tree;  ///< Of places in `mappings`, in order.
    std::vector<std::uint32_t> latest;  ///< From each edge on: how many it takes to have the last.

    void index();
    /// Of the mappings at an address, the last of the first `count`, and the first of the rest.
    struct Around {
      const Mapping* before = nullptr;
      const Mapping* after = nullptr;
    };
    [[nodiscard]] const Mapping* at(std::uint64_t address, std::uint32_t count) const;
    [[nodiscard]] Around find(std::uint64_t address, std::uint32_t count) const;
  };

  struct Change {
    Instant since = 0;
    Layout layout;
  };

  std::unordered_map<Id, std::vector<Thread>> threads_;
  std::unordered_map<Id, std::vector<Change>> changes_;
  std::deque<Space> spaces_{1};
};

}  // namespace tracebraid
