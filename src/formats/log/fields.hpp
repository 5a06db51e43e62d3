#pragma once

#include <map>
#include <string>

#include "formats/log/grammar.hpp"
#include "reader/row_builder.hpp"

namespace tracebraid::log {

/// The types of the captured fields of one event. A field has the narrowest type that holds all
/// its values in the file, so that a column or a key means the same in every entry.
class FieldTypes {
public:
  explicit FieldTypes(char decimal_point) : point_(decimal_point) {}

  void learn(const Value& value);
  void learn(const FieldTypes& others);
  [[nodiscard]] std::size_t size() const { return types_.size(); }
  /// For people: why some values of a table may not be read as they were meant.
  [[nodiscard]] std::vector<std::string> doubts() const;

  /// Adds a field to the row that is being built. This object must outlive the row.
  void write(const Value& value, RowBuilder& rows) const;

private:
  struct Column {
    FieldType type;
    bool has_number = false;
    std::string text;     // The first value that is no number.
    std::string grouped;  // The first such as "1.200", whose point may part thousands.
  };

  Column& widen(std::string_view name, FieldType type);

  char point_;
  bool has_decimal_comma_ = false;
  std::map<std::string, Column, std::less<>> types_;
};

}  // namespace tracebraid::log
