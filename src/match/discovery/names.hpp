#pragma once

#include <string_view>

// What the words in an event's name say of it.

namespace tracebraid::match {

/// 1 for a name that speaks of sending, -1 of receiving, and 0 of neither or both.
[[nodiscard]] int role_in_name(std::string_view name);

/// How surely a name speaks of a signal that several devices see at once.
enum class PulseName {
  none,
  edge,   ///< Of a wire, which may be anyone's.
  sync,   ///< Of a signal that is there to be shared.
  pulse,  ///< Of a signal that is there to be shared, and may well be periodic.
};

[[nodiscard]] PulseName pulse_in_name(std::string_view name);

}  // namespace tracebraid::match
