#include "meaning/vocabulary.hpp"

#include <algorithm>

namespace tracebraid::meaning {

bool matches_any(std::string_view globs, std::string_view name) {
  return std::ranges::any_of(split(globs, ' '),
                             [&](std::string_view glob) { return glob_matches(glob, name); });
}

std::optional<TermSlots> find_slots(const EventClass& type, std::string_view fields) {
  TermSlots slots;
  slots.fill(no_slot);
  if (fields.empty()) {
    return slots;
  }
  std::size_t count = 0;
  for (std::string_view field : split(fields, ' ')) {
    const bool optional = field.ends_with('?');
    field.remove_suffix(optional ? 1 : 0);
    SlotIndex& slot = slots.at(count++);
    for (const std::string_view name : split(field, '|')) {
      slot = slot != no_slot ? slot : type.find(name).value_or(no_slot);
    }
    if (slot == no_slot && !optional) {
      return std::nullopt;
    }
  }
  return slots;
}

}  // namespace tracebraid::meaning
