#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "meaning/fields.hpp"
#include "meaning/state/machine.hpp"
#include "model/source.hpp"

namespace tracebraid::meaning {

/// What is known of one stream.
struct StreamState {
  Machine* machine = nullptr;
  const Trace* trace = nullptr;  ///< Null in a source that lists none.
  std::uint64_t trace_key = 0;
  std::string_view name;
  TrackId track = no_track;
  bool has_shown_threads = false;
};

/// What an optional holds, if anything; any other value as it is.
[[nodiscard, gnu::always_inline]] inline ValueRef unwrapped(ValueRef value) {
  return value.kind() == Kind::optional && value.size() != 0 ? value[0] : value;
}

[[nodiscard, gnu::always_inline]] inline bool is_whole_number(ValueRef value) {
  return value.is_integer() || value.kind() == Kind::boolean;
}

/// One event while its handlers act on it.
struct Occurrence {
  EventRef ref;
  std::uint32_t source;
  StreamState& stream;
  const ContextSlots& where;
  NameId name;
  /// Inside the window, and not filtered out.
  bool show;
  bool filtered_out;

  Thread* thread = nullptr;  ///< Set by a handler that knows better than the context.
  TrackId track = no_track;  ///< Likewise.
  SliceId slice = no_slice;  ///< The one that it began or ended.
  bool drawn = false;        ///< It has become more than an instant, and needs no mark of its own.

  /// `field` is not absent.
  [[nodiscard, gnu::always_inline]] ValueRef value(FieldSlot field) const {
    return unwrapped(ref.field(field.index));
  }

  /// None if the field is absent, or no integer or boolean.
  [[nodiscard]] std::optional<std::uint64_t> integer(FieldSlot field) const {
    return field && is_whole_number(value(field)) ? std::optional(value(field).as_unsigned())
                                                  : std::nullopt;
  }
  /// The same, with 0 for none. Not by way of an optional, whose copy stalls the processor.
  [[nodiscard, gnu::always_inline]] std::uint64_t number(FieldSlot field) const {
    return field && is_whole_number(value(field)) ? value(field).as_unsigned() : 0;
  }
  [[nodiscard]] std::int64_t signed_number(FieldSlot field) const {
    return static_cast<std::int64_t>(number(field));
  }
  /// A pid or a tid, which some tracers declare as unsigned. 0 for none.
  [[nodiscard]] std::int32_t task_id(FieldSlot field) const {
    return std::max(static_cast<std::int32_t>(number(field)), 0);
  }
  /// Any kind of number.
  [[nodiscard]] std::optional<double> real(FieldSlot field) const;
  /// Empty if the field is absent, or neither text nor JSON.
  [[nodiscard]] std::string_view text(FieldSlot field) const {
    if (!field) {
      return {};
    }
    const ValueRef found = value(field);
    return found.kind() == Kind::text || found.kind() == Kind::json ? found.text()
                                                                    : std::string_view();
  }
  /// Any field as people would write it.
  [[nodiscard]] std::string label(FieldSlot field) const;
  /// Equal for equal numbers or texts, and for a number and its digits. None if it is absent.
  [[nodiscard]] std::optional<std::uint64_t> key(FieldSlot field) const;

  /// The content of one of the slots of `where`, or 0.
  [[nodiscard]] Slot context(FieldSlot field) const {
    return field ? ref.batch->slots[ref.row->first_slot + field.index] : 0;
  }

  [[nodiscard]] Time time() const { return ref.row->time; }
  [[nodiscard]] Stamp stamp() const { return {source, ref.row->clock, {time(), ref.row->error}}; }
  [[nodiscard]] Machine& machine() const { return *stream.machine; }
  /// Differs between traces, within which the ids of tracks, slices and flows hold.
  [[nodiscard]] std::uint64_t trace_key() const { return stream.trace_key; }
  /// CPU 0 if the event names none, and null if it names an impossible one.
  [[nodiscard]] Cpu* cpu() const { return machine().cpu(context(where.cpu)); }
  [[nodiscard]] SliceEdge edge() const {
    return {time(), ref.row->error, ref, source, ref.row->stream};
  }
  /// An edge that does not show the event's fields.
  [[nodiscard]] SliceEdge moment() const {
    return {time(), ref.row->error, {}, source, ref.row->stream};
  }
};

}  // namespace tracebraid::meaning
