#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clock/fit/fit.hpp"
#include "model/source.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::clock {

using Sources = std::span<const std::unique_ptr<Source>>;
using MemberId = std::uint32_t;
using NodeId = std::uint32_t;

/// False where its machine has no name, or the one that all share.
[[nodiscard]] inline bool names_a_machine(const Clock& clock) {
  return !clock.machine.empty() && clock.machine != "localhost";
}

/// One clock as one source declares it.
struct Member {
  std::uint32_t source = 0;
  ClockIndex index = 0;
  Clock clock;
  std::string label;
  std::string former_label;  ///< Options take this too.
  Nominal nominal;  ///< Gives the time of its node, which may differ from its own by a constant.
  NodeId node = 0;
  /// Shared by the clocks that a source itself ties together. Messages go between devices.
  std::uint32_t device = 0;
  std::optional<MemberId> previous_epoch;
  std::vector<std::pair<ReadingSpan, std::size_t>> chunks;  ///< Those with events on this clock.

  [[nodiscard]] bool has_events() const { return !chunks.empty(); }
  /// In readings.
  [[nodiscard]] std::uint64_t tick() const { return std::max<std::uint64_t>(clock.precision, 1); }
  /// Covers its events, in the time of its node. Only where it has any.
  [[nodiscard]] TimeSpan span() const;
  /// Its own time minus its node's.
  [[nodiscard]] Time own_offset() const {
    return saturated(Nominal(clock).origin() - nominal.origin());
  }
};

/// One physical clock: the members that are known to be the same.
struct Node {
  std::vector<MemberId> members;
  std::optional<TimeSpan> span;  ///< Covers its members' events.
};

/// All clocks of all sources, with those that are the same joined into nodes.
class Catalog {
public:
  /// Throws UsageError if an option names a source or clock that is not there.
  Catalog(Sources sources, const Options& options);

  [[nodiscard]] Sources sources() const { return sources_; }
  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] const Member& operator[](MemberId id) const { return members_[id]; }
  [[nodiscard]] std::optional<MemberId> reference() const { return reference_; }
  [[nodiscard]] std::span<const Problem> remarks() const { return remarks_; }

  /// None for `no_clock`.
  [[nodiscard]] std::optional<MemberId> member(std::uint32_t source, ClockIndex index) const;
  [[nodiscard]] std::optional<MemberId> main_member(std::uint32_t source) const;
  [[nodiscard]] std::optional<std::uint32_t> find_source(std::string_view name) const;
  /// Throws UsageError, in which `option` says where the name came from.
  [[nodiscard]] std::uint32_t require_source(std::string_view name, std::string_view option) const;

  [[nodiscard]] FitClock describe(MemberId id) const;
  /// The longest tick of its node, in that node's time.
  [[nodiscard]] double resolution(MemberId id) const;
  /// In the node's time. 0 if its wraps cannot hide.
  [[nodiscard]] double wrap_period(NodeId node) const;

  // These decode as little as they need, and give the time of the node.
  [[nodiscard]] std::optional<Time> first_event(MemberId id) const;
  [[nodiscard]] std::optional<Time> last_event(MemberId id) const;
  [[nodiscard]] std::vector<TimeSpan> find_silences(NodeId node, TimeSpan window,
                                                    Time length) const;

private:
  void add_source(std::uint32_t source);
  void join_identities();
  void join_global_clocks();
  void join_kernel_clocks();
  [[nodiscard]] bool may_be_one_boot(MemberId a, MemberId b) const;
  void join_readings(MemberId a, MemberId b);
  void join(MemberId a, MemberId b, bool by_own_time);
  void rebase(NodeId node, Int128 distance);
  void find_devices();
  [[nodiscard]] MemberId select(std::string_view text, std::string_view option) const;

  /// Calls `visit(row)` for the recorded events of a chunk, to the end of the first batch in which
  /// it returns false.
  void scan(std::uint32_t source, std::size_t chunk,
            const std::function<bool(const Row&)>& visit) const;
  /// The span of the member's events in a chunk. One chunk can hold a thousand epochs, so it is
  /// decoded once for all of them.
  [[nodiscard]] std::optional<TimeSpan> events_in(const Member& member, std::size_t chunk) const;

  Sources sources_;
  std::vector<std::vector<Chunk>> chunks_;  // By source.
  std::vector<MemberId> first_member_;      // By source.
  std::vector<Member> members_;
  std::vector<Node> nodes_;  // Those that were joined into others are left empty.
  std::optional<MemberId> reference_;
  std::vector<Problem> remarks_;
  /// By source and chunk, then by clock.
  mutable std::map<std::pair<std::uint32_t, std::size_t>, std::map<ClockIndex, ReadingSpan>>
      scanned_;
};

}  // namespace tracebraid::clock
