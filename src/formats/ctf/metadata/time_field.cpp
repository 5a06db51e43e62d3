#include "formats/ctf/metadata/time_field.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::ctf {
namespace {

/// Of "us", "10ms" or "64MHz".
std::optional<std::uint64_t> frequency_of_unit(std::string_view unit) {
  if (const std::optional<std::uint64_t> rate = parse_frequency(unit)) {
    return rate;
  }
  const bool has_number = !unit.empty() && unit[0] >= '0' && unit[0] <= '9';
  const std::int64_t tick = parse_duration((has_number ? "" : "1") + std::string(unit)).value_or(0);
  return tick > 0 && nanoseconds_per_second % tick == 0
             ? std::optional<std::uint64_t>(nanoseconds_per_second / tick)
             : std::nullopt;
}

bool has_integer_at(const FieldClass* type, std::span<const std::string> path) {
  if (type == nullptr || path.empty()) {
    return type != nullptr && type->is_integer();
  }
  const auto member = std::ranges::find(type->members, path[0], &MemberClass::shown_name);
  return type->shape == Shape::structure && member != type->members.end() &&
         has_integer_at(member->type.get(), path.subspan(1));
}

/// The structures that each event has for itself. Some are null.
std::vector<const FieldClass*> event_roots(const DataStreamClass& stream) {
  std::vector<const FieldClass*> roots{stream.event_header.get(), stream.event_context.get()};
  for (const auto& [id, event] : stream.events) {
    roots.insert(roots.end(), {event.context.get(), event.payload.get()});
  }
  return roots;
}

}  // namespace

TimeField parse_time_field(std::string_view text) {
  const std::size_t at = text.rfind('@');
  TimeField field;
  for (const std::string_view name : split(text.substr(0, at), '.')) {
    if (name.empty()) {
      throw UsageError("expected the name of a field");
    }
    field.path.emplace_back(name);
  }
  if (at != std::string_view::npos) {
    const std::optional<std::uint64_t> frequency = frequency_of_unit(trim(text.substr(at + 1)));
    if (!frequency) {
      throw UsageError("expected a unit such as us or ms, or a rate such as 64MHz, after \"@\"");
    }
    field.frequency = *frequency;
  }
  return field;
}

std::optional<TimeField> known_time_field(const Metadata& metadata) {
  // Zephyr's instrumentation subsystem, which counts nanoseconds.
  const TimeField field{.path = {"timestamp"}, .is_inferred = true};
  for (const auto& [stream_id, stream] : metadata.streams) {
    for (const auto& [id, event] : stream.events) {
      if (event.name == "func_entry_with_context" &&
          has_integer_at(event.payload.get(), field.path)) {
        return field;
      }
    }
  }
  return std::nullopt;
}

bool has_time_field(const DataStreamClass& stream, const TimeField& field) {
  return std::ranges::any_of(event_roots(stream), [&](const FieldClass* root) {
    return has_integer_at(root, field.path);
  });
}

std::vector<std::string> integer_field_names(const Metadata& metadata) {
  std::set<std::string> names;
  for (const auto& [id, stream] : metadata.streams) {
    for (const FieldClass* root : event_roots(stream)) {
      for (const MemberClass& member :
           root != nullptr ? std::span(root->members) : std::span<const MemberClass>()) {
        if (member.type->is_integer()) {
          names.insert(member.shown_name);
        }
      }
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace tracebraid::ctf
