#pragma once

#include <string_view>

#include "reader/row_builder.hpp"

namespace tracebraid::ftrace {

enum class NumberBase : std::uint8_t { decimal, hexadecimal };

/// Adds the fields of text such as "a=1 b=x y", "a = 1, b = 2", "a: 1, b: 2" or "a 1 b 2". Whatever
/// comes before the first name is the field `text`. `base` is that of numbers without "0x".
void add_named_values(std::string_view text, NumberBase base, RowBuilder& row);

}  // namespace tracebraid::ftrace
