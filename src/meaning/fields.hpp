#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string_view>

#include "meaning/tracks.hpp"
#include "model/event_class.hpp"

namespace tracebraid::meaning {

/// Where the events of one class keep a field, if they have it.
struct FieldSlot {
  static constexpr std::uint32_t absent = std::numeric_limits<std::uint32_t>::max();

  std::uint32_t index = absent;

  explicit operator bool() const { return index != absent; }
  bool operator==(const FieldSlot&) const = default;
};

/// How a dialect spells a name. An empty `spelt` says that it has no such thing.
struct Spelling {
  std::string_view usual;
  std::string_view spelt;
};

/// The fields that a handler reads, looked up once for each class of events:
///
///     struct Wakeup : Fields {
///       FieldSlot pid = required("pid");
///       FieldSlot priority = optional("prio|priority");
///     };
///
/// A class that lacks a required field does not get the handler.
class Fields {
public:
  Fields(const EventClass& type, Names& names) : type_(&type), name_(type.name), names_(&names) {}
  /// For a dialect. It has its fields in the payload, since a context may use the same names.
  Fields(const EventClass& type, Names& names, std::string_view usual_name,
         std::span<const Spelling> spellings)
      : type_(&type), name_(usual_name), names_(&names), spellings_(spellings), in_payload_(true) {}

  [[nodiscard]] const EventClass& type() const { return *type_; }
  /// The event's usual name. It lasts only while the handler is bound.
  [[nodiscard]] std::string_view event_name() const { return name_; }
  [[nodiscard]] bool is_complete() const { return is_complete_; }

  // Each takes the first that there is of names with "|" between them.
  /// In the payload, or else in the context.
  [[nodiscard]] FieldSlot optional(std::string_view names) const;
  [[nodiscard]] FieldSlot required(std::string_view names) { return needed(optional(names)); }
  [[nodiscard]] FieldSlot payload(std::string_view names) const { return find(names, true); }
  [[nodiscard]] FieldSlot context(std::string_view names) const { return find(names, false); }

  /// Makes any of the above required.
  FieldSlot needed(FieldSlot slot) {
    is_complete_ = is_complete_ && slot;
    return slot;
  }
  [[nodiscard]] NameId intern(std::string_view text) const { return names_->intern(text); }

private:
  [[nodiscard]] FieldSlot find(std::string_view names, bool in_payload) const;

  const EventClass* type_;
  std::string_view name_;
  Names* names_;
  std::span<const Spelling> spellings_;
  bool in_payload_ = false;
  bool is_complete_ = true;
};

/// The fields by which a class says where its events happen: integers, and a text.
struct ContextSlots {
  explicit ContextSlots(const EventClass& type);

  FieldSlot cpu;
  FieldSlot tid;
  FieldSlot pid;
  FieldSlot thread_name;
};

}  // namespace tracebraid::meaning
