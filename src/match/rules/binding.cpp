#include "match/rules/binding.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/text.hpp"

namespace tracebraid::match {
namespace {

std::optional<KeyPath> locate_key(const EventClass& type, std::string_view key) {
  if (const std::optional<std::uint32_t> slot = type.find(key)) {
    return KeyPath{*slot};
  }
  const std::vector<std::string_view> names = split(key, '.');
  const std::optional<std::uint32_t> slot = type.find(names[0]);
  return slot ? std::optional(KeyPath{*slot, {names.begin() + 1, names.end()}}) : std::nullopt;
}

std::optional<ValueRef> descend(ValueRef value, std::span<const std::string_view> members) {
  while (true) {
    if (value.kind() == Kind::variant || value.kind() == Kind::optional) {
      if (value.size() == 0) {
        return std::nullopt;
      }
      value = value[0];
      continue;
    }
    if (members.empty()) {
      return value;
    }
    const auto& all = value.type().members;
    const auto member = std::ranges::find(all, members[0], &tracebraid::Member::name);
    if (member == all.end()) {
      return std::nullopt;
    }
    value = value[static_cast<std::uint32_t>(member - all.begin())];
    members = members.subspan(1);
  }
}

}  // namespace

Target::Target(Sources sources, const Pattern& pattern) : event(pattern.event) {
  for (std::size_t slash = event.find('/'); slash != event.npos && !source;
       slash = event.find('/', slash + 1)) {
    const auto named = std::ranges::find_if(sources, [&](const auto& each) {
      return each->description.name == event.substr(0, slash);
    });
    if (named != sources.end()) {
      source = static_cast<std::uint32_t>(named - sources.begin());
      event.remove_prefix(slash + 1);
    }
  }
}

bool Target::fits(std::uint32_t its_source, std::string_view name) const {
  return source.value_or(its_source) == its_source && (name == event || glob_matches(event, name));
}

PatternBinding::FieldTest::FieldTest(KeyPath its_path, std::string_view value)
    : path(std::move(its_path)), text(value) {
  const bool negative = value.starts_with('-');
  if (const std::optional<std::uint64_t> size = parse_unsigned(value.substr(negative ? 1 : 0))) {
    number = negative ? 0 - *size : *size;
  }
  if (value.size() >= 2 && value.starts_with('"') && value.ends_with('"')) {
    text = value.substr(1, value.size() - 2);
  }
}

bool PatternBinding::FieldTest::passes(EventRef event) const {
  const std::optional<ValueRef> value = descend(event.field(path.slot), path.members);
  return value && (value->holds_bytes() ? value->text() == text : key_of(*value) == number);
}

std::optional<PatternBinding> PatternBinding::of(Sources sources, const Pattern& pattern,
                                                 std::uint32_t source, const EventClass& type) {
  if (type.is_synthetic() || !Target(sources, pattern).fits(source, type.name)) {
    return std::nullopt;
  }
  PatternBinding binding;
  for (const std::string& key : pattern.keys) {
    std::optional<KeyPath> path = locate_key(type, key);
    if (!path) {
      return std::nullopt;
    }
    binding.keys_.push_back(std::move(*path));
  }
  for (const Condition& condition : pattern.conditions) {
    std::optional<KeyPath> path = locate_key(type, condition.field);
    if (!path) {
      return std::nullopt;
    }
    binding.tests_.emplace_back(std::move(*path), condition.value);
  }
  return binding;
}

std::optional<std::uint64_t> PatternBinding::key(EventRef event) const {
  if (!std::ranges::all_of(tests_, [&](const FieldTest& test) { return test.passes(event); })) {
    return std::nullopt;
  }
  std::uint64_t combined = 0;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const std::optional<ValueRef> value = descend(event.field(keys_[i].slot), keys_[i].members);
    if (!value) {
      return std::nullopt;
    }
    combined = (i == 0 ? 0 : scrambled(combined)) + key_of(*value);
  }
  return combined;
}

ValueRef PatternBinding::value(EventRef event, std::size_t index) const {
  const ValueRef field = event.field(keys_[index].slot);
  return descend(field, keys_[index].members).value_or(field);
}

void learn(KnownEvents& known, std::uint32_t source, const EventClass& type) {
  std::set<std::string>& fields = known[{source, type.name}];
  for (const Field& field : type.fields) {
    fields.insert(field.name);
  }
}

std::optional<std::string> explain_misfit(Sources sources, const KnownEvents& known,
                                          const Pattern& pattern) {
  constexpr std::size_t shown = 5;
  const Target target(sources, pattern);
  const bool names_source = pattern.event.find('/') != std::string::npos;
  std::vector<std::string> events;
  std::vector<std::string> fields;
  bool event_exists = false;
  for (const auto& [event, its_fields] : known) {
    const std::string& source = sources[event.first]->description.name;
    events.push_back(names_source ? source + "/" + event.second : event.second);
    if (target.fits(event.first, event.second)) {
      event_exists = true;
      fields.insert(fields.end(), its_fields.begin(), its_fields.end());
    }
  }
  if (!event_exists) {
    return fmt::format("no event is named '{}'. The nearest are: {}", pattern.event,
                       join(nearest_names(pattern.event, events, shown), ", "));
  }
  std::vector<std::string> wanted = pattern.keys;
  for (const Condition& condition : pattern.conditions) {
    wanted.push_back(condition.field);
  }
  for (const std::string& key : wanted) {
    if (std::ranges::find(fields, key) == fields.end()) {
      return fmt::format("'{}' has no field '{}'. The nearest are: {}", pattern.event, key,
                         fields.empty() ? "none" : join(nearest_names(key, fields, shown), ", "));
    }
  }
  if (!pattern.conditions.empty()) {
    return fmt::format("no '{}' has the values that {} asks for", pattern.event,
                       to_string(pattern));
  }
  return std::nullopt;
}

std::uint64_t key_of(ValueRef value) {
  if (value.kind() == Kind::real) {
    const double real = value.as_real();
    const bool whole = std::abs(real) < 0x1p63 && real == std::trunc(real);
    return whole ? static_cast<std::uint64_t>(static_cast<std::int64_t>(real)) : value.slot();
  }
  std::uint64_t key = 0;
  if (value.holds_bytes()) {
    for (const char byte : value.text()) {
      key = scrambled(key + static_cast<std::uint8_t>(byte));
    }
  } else if (value.holds_items()) {
    // As deep as the type, which its reader has limited.
    for (std::uint32_t i = 0; i < value.size(); ++i) {
      key = scrambled(key + key_of(value[i]));
    }
  } else {
    key = value.slot();
  }
  return key;
}

}  // namespace tracebraid::match
