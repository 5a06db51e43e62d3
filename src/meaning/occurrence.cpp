#include "meaning/occurrence.hpp"

#include "base/digits.hpp"
#include "base/text.hpp"
#include "model/json.hpp"

namespace tracebraid::meaning {

std::optional<double> Occurrence::real(FieldSlot field) const {
  if (!field) {
    return std::nullopt;
  }
  const ValueRef found = value(field);
  switch (found.kind()) {
    case Kind::real: return found.as_real();
    case Kind::signed_integer: return static_cast<double>(found.as_signed());
    case Kind::unsigned_integer:
    case Kind::boolean: return static_cast<double>(found.as_unsigned());
    default: return std::nullopt;
  }
}

std::string Occurrence::label(FieldSlot field) const {
  const ValueRef found = value(field);
  if (found.kind() == Kind::text) {
    return std::string(found.text());
  }
  for (const Label& candidate : found.type().labels) {
    if (found.type().has_label(candidate, found.as_unsigned())) {
      return candidate.name;
    }
  }
  TextBuffer out;
  if (found.is_integer() && found.type().base == 16) {
    append_in_base(out << "0x", found.as_unsigned(), 4);
  } else {
    append_json(out, found);
  }
  return std::string(view(out));
}

std::optional<std::uint64_t> Occurrence::key(FieldSlot field) const {
  if (!field || value(field).is_integer()) {
    return integer(field);
  }
  const std::string spelt = label(field);
  const bool is_negative = spelt.starts_with('-');
  if (const auto digits = parse_unsigned(std::string_view(spelt).substr(is_negative ? 1 : 0))) {
    return is_negative ? 0 - *digits : *digits;
  }
  return std::hash<std::string>()(spelt);
}

}  // namespace tracebraid::meaning
