#include "meaning/fields.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::meaning {
namespace {

/// Of two in the context, the innermost.
FieldSlot slot_named(const EventClass& type, std::string_view name, bool in_payload) {
  for (auto slot = static_cast<std::uint32_t>(type.fields.size()); slot-- > 0;) {
    const Field& field = type.fields[slot];
    if (field.name == name && (field.scope == Scope::payload) == in_payload) {
      return {slot};
    }
  }
  return {};
}

/// `perf data convert` puts what other tracers have as context into the payload.
FieldSlot locating_slot(const EventClass& type, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    const FieldSlot slot = slot_named(type, name, name.starts_with("perf_"));
    if (slot && type.fields[slot.index].type->kind <= Kind::signed_integer) {
      return slot;
    }
  }
  return {};
}

}  // namespace

FieldSlot Fields::find(std::string_view names, bool in_payload) const {
  for (const std::string_view usual : split(names, '|')) {
    const auto other = std::ranges::find(spellings_, usual, &Spelling::usual);
    const std::string_view name = in_payload && other != spellings_.end() ? other->spelt : usual;
    if (const FieldSlot slot = name.empty() ? FieldSlot{} : slot_named(*type_, name, in_payload)) {
      return slot;
    }
  }
  return {};
}

FieldSlot Fields::optional(std::string_view names) const {
  const FieldSlot slot = payload(names);
  return slot || in_payload_ ? slot : context(names);
}

// The ids of the whole system come first: a kernel trace knows no others.
ContextSlots::ContextSlots(const EventClass& type)
    : cpu(locating_slot(type, {"cpu_id", "cpu", "perf_cpu"})),
      tid(locating_slot(type, {"tid", "vtid", "perf_tid"})),
      pid(locating_slot(type, {"pid", "vpid", "perf_pid"})) {
  for (const std::string_view name : {"comm", "procname"}) {
    const FieldSlot slot = slot_named(type, name, false);
    if (slot && type.fields[slot.index].type->kind == Kind::text) {
      thread_name = slot;
    }
  }
}

}  // namespace tracebraid::meaning
