#include "match/rules/keys.hpp"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "model/json.hpp"

namespace tracebraid::match {
namespace {

std::uint64_t key_of_bytes(std::string_view bytes) {
  std::uint64_t key = scrambled(bytes.size());
  for (const char byte : bytes) {
    key = scrambled(key + static_cast<std::uint8_t>(byte));
  }
  return key;
}

std::uint64_t key_of_real(double real) {
  const bool whole = std::abs(real) < 0x1p63 && real == std::trunc(real);
  return whole ? static_cast<std::uint64_t>(static_cast<std::int64_t>(real)) : real_slot(real);
}

/// The number, text or truth value at `members` in a JSON document. A number picks from an array.
std::optional<nlohmann::json> scalar_in(std::string_view text,
                                        std::span<const std::string> members) {
  const nlohmann::json whole = nlohmann::json::parse(text, nullptr, false);
  const nlohmann::json* at = &whole;
  for (const std::string& member : members) {
    const std::optional<std::uint64_t> index =
        at->is_array() ? parse_unsigned(member) : std::nullopt;
    if (!at->contains(member) && !(index && *index < at->size())) {
      return std::nullopt;
    }
    at = index ? &(*at)[*index] : &(*at)[member];
  }
  return at->is_primitive() && !at->is_null() ? std::optional(*at) : std::nullopt;
}

std::uint64_t key_of_scalar(const nlohmann::json& scalar) {
  if (scalar.is_string()) {
    return key_of(scalar.get_ref<const std::string&>());
  }
  if (scalar.is_boolean()) {
    return scalar.get<bool>() ? 1 : 0;
  }
  return scalar.is_number_float() ? key_of_real(scalar.get<double>()) : scalar.get<std::uint64_t>();
}

}  // namespace

std::uint64_t key_of(std::string_view text) {
  const bool negative = text.starts_with('-');
  const std::optional<std::uint64_t> size = parse_unsigned(text.substr(negative ? 1 : 0));
  return !size ? key_of_bytes(text) : negative ? 0 - *size : *size;
}

std::uint64_t key_of(ValueRef value) {
  if (value.kind() == Kind::real) {
    return key_of_real(value.as_real());
  }
  if (value.holds_bytes()) {
    return value.kind() == Kind::blob ? key_of_bytes(value.text()) : key_of(value.text());
  }
  if (!value.holds_items()) {
    return value.slot();
  }
  std::uint64_t key = 0;
  // As deep as the type, which its reader has limited.
  for (std::uint32_t i = 0; i < value.size(); ++i) {
    key = scrambled(key + key_of(value[i]));
  }
  return key;
}

std::optional<KeyPath> KeyPath::of(const EventClass& type, std::string_view name) {
  const std::optional<ByteSlice> slice =
      type.find(name) ? std::nullopt : ByteSlice::take_from(name);
  // A field's own name may hold dots, so the longest that is one wins.
  for (std::size_t end = name.size(); end != 0 && end != name.npos;
       end = name.rfind('.', end - 1)) {
    if (const std::optional<std::uint32_t> slot = type.find(name.substr(0, end))) {
      KeyPath path;
      path.slot_ = *slot;
      path.slice_ = slice;
      if (end != name.size()) {
        const std::vector<std::string_view> members = split(name.substr(end + 1), '.');
        path.members_ = std::vector<std::string>(members.begin(), members.end());
      }
      return path;
    }
  }
  return std::nullopt;
}

std::optional<KeyPath::Found> KeyPath::descend(EventRef event) const {
  Found found{event.field(slot_), members_};
  for (ValueRef& value = found.value;;) {
    if (value.kind() == Kind::variant || value.kind() == Kind::optional) {
      if (value.size() == 0) {
        return std::nullopt;
      }
      value = value[0];
      continue;
    }
    if (found.members.empty() || value.kind() == Kind::json) {
      return found;
    }
    const auto& all = value.type().members;
    const auto member = std::ranges::find(all, found.members[0], &tracebraid::Member::name);
    if (member == all.end()) {
      return std::nullopt;
    }
    found = {value[static_cast<std::uint32_t>(member - all.begin())], found.members.subspan(1)};
  }
}

std::optional<std::uint64_t> KeyPath::key(EventRef event) const {
  const std::optional<Found> found = descend(event);
  if (found && slice_) {
    const std::optional<std::string> bytes = slice_->bytes_of(found->value);
    return bytes ? std::optional(slice_->number_of(*bytes).value_or(key_of_bytes(*bytes)))
                 : std::nullopt;
  }
  if (!found || found->members.empty()) {
    return found ? std::optional(key_of(found->value)) : std::nullopt;
  }
  const std::optional<nlohmann::json> scalar = scalar_in(found->value.text(), found->members);
  return scalar ? std::optional(key_of_scalar(*scalar)) : std::nullopt;
}

std::optional<std::string> KeyPath::json(EventRef event) const {
  const std::optional<Found> found = descend(event);
  if (!found) {
    return std::nullopt;
  }
  if (const auto bytes = slice_ ? slice_->bytes_of(found->value) : std::nullopt) {
    const std::optional<std::uint64_t> number = slice_->number_of(*bytes);
    return number ? std::to_string(*number)
                  : written_by([&](TextBuffer& out) { append_json_blob(out, *bytes); });
  }
  if (found->members.empty()) {
    return written_by([&](TextBuffer& out) { append_json(out, found->value); });
  }
  const std::optional<nlohmann::json> scalar = scalar_in(found->value.text(), found->members);
  return scalar ? std::optional(scalar->dump()) : std::nullopt;
}

}  // namespace tracebraid::match
