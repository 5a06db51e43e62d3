#include "formats/log/fields.hpp"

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

void FieldTypes::learn(const Value& value) { widen(value.name, narrowest(value, point_).type); }

void FieldTypes::learn(const FieldTypes& others) {
  for (const auto& [name, type] : others.types_) {
    widen(name, type);
  }
}

void FieldTypes::widen(std::string_view name, FieldType type) {
  if (const auto known = types_.find(name); known != types_.end()) {
    known->second = wider(known->second, type);
  } else {
    types_.emplace(name, type);
  }
}

void FieldTypes::write(const Value& value, RowBuilder& rows) const {
  const auto known = types_.find(value.name);
  if (known == types_.end()) {
    return;  // The file has changed since its scan.
  }
  const auto& [name, type] = *known;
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
