#pragma once

#include <cstdint>
#include <deque>
#include <optional>

#include "hardware/etm4/parser.hpp"

// A trace unit may report instructions before it knows that they ran. Such "P0 elements" (atoms,
// exceptions, Q and source addresses) wait here, with all that follows them, until a commit packet
// confirms the oldest or a cancel packet takes back the newest:
//
//   atoms E N E, address A, cancel 1, mispredict, commit 2    come out as    atoms E E
//
// The queue also moves a timestamp back to its marker, which is where the counter was read.

namespace tracebraid::coresight::etm4 {

class Speculation {
public:
  explicit Speculation(const Config& config) : config_(config) {}

  void add(const Packet& element);
  /// So many P0 elements are uncommitted. Those that came before the trace began are made up.
  [[nodiscard]] bool set_depth(std::uint32_t depth);

  // These return false if there are no such uncommitted elements.
  [[nodiscard]] bool commit(std::uint32_t count);
  [[nodiscard]] bool cancel(std::uint32_t count);
  /// The newest atom had the other outcome, so the addresses after it are wrong too.
  [[nodiscard]] bool mispredict();

  /// Cancels all that is uncommitted, and gives up waiting for timestamps.
  void abandon();

  /// The oldest element, if it is certain. The last `lag` committed P0 elements stay.
  [[nodiscard]] std::optional<Packet> take(std::uint32_t lag);

  [[nodiscard]] bool is_empty() const { return held_.empty(); }
  [[nodiscard]] bool is_full() const { return held_.size() > 16 * Config::deepest_speculation; }
  bool operator==(const Speculation&) const = default;

private:
  [[nodiscard]] bool is_p0(const Packet& element) const;
  void push(const Packet& element);
  void drop_marker();
  /// Drops what tells of the program's way, from this index on.
  void drop_way_from(std::size_t index);

  Config config_;
  std::deque<Packet> held_;
  std::uint32_t committed_ = 0;    ///< The P0 elements in `held_` that are, which come first.
  std::uint32_t uncommitted_ = 0;  ///< The others.
  bool has_marker_ = false;
};

}  // namespace tracebraid::coresight::etm4
