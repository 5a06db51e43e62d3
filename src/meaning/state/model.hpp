#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "meaning/machines.hpp"
#include "meaning/state/machine.hpp"
#include "meaning/state/output.hpp"
#include "meaning/state/slice_stacks.hpp"
#include "model/braid.hpp"

namespace tracebraid::meaning {

using SlotIndex = std::uint32_t;
inline constexpr SlotIndex no_slot = std::numeric_limits<SlotIndex>::max();

/// The slot of the first of these names that is a context field.
[[nodiscard]] SlotIndex context_slot(const EventClass& type,
                                     std::initializer_list<std::string_view> names);

/// The context fields by which a class says where its events happen: integers, and a text.
struct ContextSlots {
  explicit ContextSlots(const EventClass& type);

  SlotIndex cpu = no_slot;
  SlotIndex tid = no_slot;
  SlotIndex pid = no_slot;
  SlotIndex thread_name = no_slot;
};

/// What is known of one stream.
struct StreamState {
  Machine* machine = nullptr;
  const Trace* trace = nullptr;  ///< Null in a source that lists none.
  std::string_view name;
  TrackId track = no_track;
  bool has_shown_threads = false;
};

/// What an optional holds, if anything; any other value as it is.
[[nodiscard]] inline ValueRef unwrapped(ValueRef value) {
  return value.kind() == Kind::optional && value.size() != 0 ? value[0] : value;
}

/// The fields that a role reads, in the order in which it lists them.
using TermSlots = std::array<SlotIndex, 8>;

/// One event while its terms act on it.
struct Occurrence {
  EventRef ref;
  std::uint32_t source;
  StreamState& stream;
  const ContextSlots& where;
  /// Inside the window, and not filtered out.
  bool show;
  bool filtered_out;

  const TermSlots* slots = nullptr;
  NameId name = 0;  ///< What the role calls it.

  Thread* thread = nullptr;  ///< Set by a role that knows better than the context.
  TrackId track = no_track;  ///< Likewise.
  bool drawn = false;        ///< It has become more than an instant.

  [[nodiscard]] bool has(unsigned field) const { return (*slots)[field] != no_slot; }
  [[nodiscard]] ValueRef value(unsigned field) const { return ref.field((*slots)[field]); }
  /// 0 if the field is absent or no integer.
  [[nodiscard]] std::uint64_t number(unsigned field) const {
    if (!has(field)) {
      return 0;
    }
    const ValueRef found = unwrapped(value(field));
    return found.is_integer() || found.kind() == Kind::boolean ? found.as_unsigned() : 0;
  }
  [[nodiscard]] std::int64_t signed_number(unsigned field) const {
    return static_cast<std::int64_t>(number(field));
  }
  /// Empty if the field is absent or no text.
  [[nodiscard]] std::string_view text(unsigned field) const {
    if (!has(field)) {
      return {};
    }
    const ValueRef found = unwrapped(value(field));
    return found.kind() == Kind::text ? found.text() : std::string_view();
  }
  /// Any field as people would write it.
  [[nodiscard]] std::string label(unsigned field) const;
  /// Equal for equal numbers or texts. None if the field is absent.
  [[nodiscard]] std::optional<std::uint64_t> key(unsigned field) const;

  /// The content of one of the slots of `where`, or 0.
  [[nodiscard]] Slot context(SlotIndex slot) const {
    return slot == no_slot ? 0 : ref.batch->slots[ref.row->first_slot + slot];
  }

  [[nodiscard]] Machine& machine() const { return *stream.machine; }
  /// CPU 0 if the event names none, and null if it names an impossible one.
  [[nodiscard]] Cpu* cpu() const { return machine().cpu(context(where.cpu)); }
  [[nodiscard]] SliceEdge edge() const { return {ref.row->time, ref.row->error, ref, source}; }
  [[nodiscard]] SliceEdge moment() const { return {ref.row->time, ref.row->error, {}, source}; }
};

/// All that the events so far have told, for the terms to read and to add to.
class Model {
public:
  explicit Model(const Braid& timeline);

  [[nodiscard]] StreamState& place(std::uint32_t source, std::uint32_t stream) {
    return places_[source][stream];
  }
  [[nodiscard]] TrackId group_of(std::uint32_t source) const { return groups_[source]; }

  /// The thread that the event names, or else the one that runs on its CPU. May be null.
  static Thread* thread_of(Occurrence& event);
  /// The track of that thread, or else of the event's stream.
  TrackId task_track(Occurrence& event);
  /// The same, but the CPU's interrupt track during an interrupt.
  TrackId track_of(Occurrence& event);
  TrackId stream_track(Occurrence& event);

  void begin(Occurrence& event, TrackId track, NameId name, const SliceKey& key,
             const Notes* notes = nullptr);
  void end(Occurrence& event, TrackId track, const SliceKey& key);
  void unwind(Occurrence& event, TrackId track, const SliceKey& key);
  void count(Occurrence& event, TrackId track, double value);

  /// Numbers for `count` arrows, from the result on.
  std::uint64_t new_flows(std::uint64_t count) { return std::exchange(flows_, flows_ + count); }

  /// The window opens at `output.now`: shows what holds at that time.
  void cut_in();

  const Braid& braid;
  Output output;
  SliceStacks slices{output};
  /// The arrows at the present event: those that stay on its host, and those that may leave it.
  std::vector<std::uint64_t> local_flows;
  std::vector<std::uint64_t> far_flows;

private:
  /// Threads are not below their source's group, which would be empty and hidden. Among several
  /// sources it gets a mark with the trace's environment, to tell which machine is whose.
  void sign(const Occurrence& event);

  std::map<const Trace*, Notes> signatures_;
  std::vector<TrackId> groups_;
  std::deque<Machine> machines_;
  std::vector<std::vector<StreamState>> places_;
  std::map<TrackId, Mark> counters_before_cut_;
  std::uint64_t flows_;  // Matched messages have the numbers below its first value.
};

}  // namespace tracebraid::meaning
