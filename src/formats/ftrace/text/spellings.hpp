#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "reader/row_builder.hpp"

namespace tracebraid::ftrace {

/// One way in which the kernel or trace-cmd prints the fields of an event.
class Spelling {
public:
  /// spellings.cpp explains the notation.
  explicit Spelling(std::string_view pattern);

  /// Adds the fields to `row` if all of `text` is spelt so.
  bool read(std::string_view text, RowBuilder& row) const;

private:
  /// A field, and the text after it.
  struct Piece {
    std::string name;  ///< Empty if the field is left out.
    char form;         ///< '|' for a choice of `words`.
    FieldType type;
    std::string_view words;
    std::string_view after;
  };
  struct Found;

  bool match(std::size_t index, std::string_view text, std::span<Found> found) const;

  std::string_view opening_;
  std::vector<Piece> pieces_;
};

/// Of the event with this name, the likeliest first.
[[nodiscard]] std::span<const Spelling> spellings_of(std::string_view event);

}  // namespace tracebraid::ftrace
