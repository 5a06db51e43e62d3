#include "formats/log/fields.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "reader/numbers.hpp"

namespace tracebraid::log {
namespace {

struct Typed {
  FieldType type;
  Slot slot = 0;
};

Typed narrowest(const Value& value, char point) {
  const std::string_view text = trim(value.text);
  if (value.is_text) {
    return {FieldType::text};
  }
  if (const auto integer = parse_whole<std::int64_t>(text.substr(text.starts_with('+') ? 1 : 0))) {
    return {FieldType::signed_integer, static_cast<Slot>(*integer)};
  }
  if (const auto large = parse_unsigned(text)) {
    return {FieldType::address, *large};
  }
  // An integer of more digits is an identifier, which a real would round.
  if (const auto real = text.find_first_not_of("0123456789") == std::string_view::npos
                            ? std::nullopt
                            : parse_real(text, point)) {
    return {FieldType::real, real_slot(*real)};
  }
  if (text == "true" || text == "false") {
    return {FieldType::boolean, text == "true" ? 1U : 0U};
  }
  return {FieldType::text};
}

FieldType wider(FieldType a, FieldType b) {
  const auto is_either = [&](FieldType type) { return a == type || b == type; };
  if (a == b) {
    return a;
  }
  if (is_either(FieldType::text) || is_either(FieldType::boolean)) {
    return FieldType::text;
  }
  return is_either(FieldType::real) ? FieldType::real : FieldType::address;
}

}  // namespace

void FieldTypes::learn(const Value& value) {
  constexpr std::size_t most_quoted = 40;
  const std::string_view text = value.text;
  const FieldType type = narrowest(value, point_).type;
  Column& column = widen(value.name, type);
  column.has_number |= type != FieldType::text;
  if (type == FieldType::text && column.text.empty()) {
    column.text = text.substr(0, most_quoted);
  } else if (type == FieldType::real && point_ == ',') {
    has_decimal_comma_ |= text.find(',') != std::string_view::npos;
    if (column.grouped.empty() && text.size() > 4 && text[text.size() - 4] == '.') {
      column.grouped = text.substr(0, most_quoted);
    }
  }
}

void FieldTypes::learn(const FieldTypes& others) {
  has_decimal_comma_ |= others.has_decimal_comma_;
  for (const auto& [name, other] : others.types_) {
    Column& column = widen(name, other.type);
    column.has_number |= other.has_number;
    column.text = column.text.empty() ? other.text : column.text;
    column.grouped = column.grouped.empty() ? other.grouped : column.grouped;
  }
}

FieldTypes::Column& FieldTypes::widen(std::string_view name, FieldType type) {
  auto known = types_.find(name);
  if (known == types_.end()) {
    known = types_.emplace(name, Column{type}).first;
  }
  known->second.type = wider(known->second.type, type);
  return known->second;
}

std::vector<std::string> FieldTypes::doubts() const {
  std::vector<std::string> doubts;
  for (const auto& [name, column] : types_) {
    if (column.has_number && !column.text.empty()) {
      doubts.push_back(fmt::format(
          "the column {} has numbers, but is read as text because of \"{}\"", name, column.text));
    } else if (has_decimal_comma_ && !column.grouped.empty()) {
      doubts.push_back(fmt::format(
          "\"{}\" in the column {} is read as a fraction, although the file has decimal commas too",
          column.grouped, name));
    }
  }
  return doubts;
}

void FieldTypes::write(const Value& value, RowBuilder& rows) const {
  const auto known = types_.find(value.name);
  if (known == types_.end()) {
    return;  // The file has changed since its scan.
  }
  const std::string& name = known->first;
  const FieldType type = known->second.type;
  const Typed own = type == FieldType::text ? Typed{type} : narrowest(value, point_);
  if (own.type == FieldType::text) {
    rows.text(name, value.text);
  } else if (type == FieldType::real && own.type != type) {
    rows.field(name, type,
               real_slot(own.type == FieldType::address
                             ? static_cast<double>(own.slot)
                             : static_cast<double>(static_cast<std::int64_t>(own.slot))));
  } else {
    rows.field(name, type, own.slot);
  }
}

}  // namespace tracebraid::log
