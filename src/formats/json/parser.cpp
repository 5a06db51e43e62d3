#include "formats/json/parser.hpp"

#include <array>
#include <utility>

namespace tracebraid::json {

bool Parser::read_other(Value& value, int depth) {
  const char* const first = at_;
  if (*first == '{' || *first == '[') {
    Value inner;
    const auto read_inner = [&](const auto&... /*key*/) { return read(inner, depth + 1); };
    const bool is_object = *first == '{';
    if (depth == nesting_limit ||
        !(is_object ? read_members(read_inner) : read_items(read_inner))) {
      return false;
    }
    value = {is_object ? Value::Type::object : Value::Type::array, false, {first, at_}};
    return true;
  }
  if (*first == '-' && is_digit(first[1])) {
    read_number(value);
    return true;
  }
  static constexpr auto words = std::to_array<std::pair<std::string_view, Value::Type>>({
      {"true", Value::Type::boolean},
      {"false", Value::Type::boolean},
      {"null", Value::Type::null},
      {"NaN", Value::Type::number},  // As Python writes them, and then as printf does.
      {"Infinity", Value::Type::number},
      {"-Infinity", Value::Type::number},
      {"nan", Value::Type::number},
      {"-nan", Value::Type::number},
      {"inf", Value::Type::number},
      {"-inf", Value::Type::number},
  });
  for (const auto& [word, type] : words) {
    if (std::string_view(first, word.size()) == word) {
      at_ += word.size();
      value = {type, false, {first, at_}};
      return true;
    }
  }
  return false;
}

}  // namespace tracebraid::json
