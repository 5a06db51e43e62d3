#include "match/rules/binding.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace tracebraid::match {
namespace {

bool begins_with_source(std::string_view event, const Source& source) {
  const std::string& name = source.description.name;
  return event.starts_with(name) && event.substr(name.size()).starts_with('/');
}

bool name_fits(Sources sources, const Pattern& pattern, std::uint32_t source,
               std::string_view name) {
  const auto fits = [name](std::string_view glob) {
    return name == glob || glob_matches(glob, name);
  };
  const std::string_view event = pattern.event;
  if (begins_with_source(event, *sources[source])) {
    return fits(event.substr(sources[source]->description.name.size() + 1));
  }
  return fits(event) && !source_of(sources, pattern);
}

std::string_view unquoted(std::string_view value) {
  const bool is_quoted = value.size() >= 2 && value.starts_with('"') && value.ends_with('"');
  return is_quoted ? value.substr(1, value.size() - 2) : value;
}

}  // namespace

std::optional<std::uint32_t> source_of(Sources sources, const Pattern& pattern) {
  const bool has_slash = pattern.event.find('/') != std::string::npos;
  for (std::uint32_t source = 0; has_slash && source < sources.size(); ++source) {
    if (begins_with_source(pattern.event, *sources[source])) {
      return source;
    }
  }
  return std::nullopt;
}

std::optional<PatternBinding> PatternBinding::of(Sources sources, const Pattern& pattern,
                                                 std::uint32_t source, const EventClass& type) {
  if (type.is_synthetic() || !name_fits(sources, pattern, source, type.name)) {
    return std::nullopt;
  }
  PatternBinding binding;
  for (const std::string& key : pattern.keys) {
    if (std::optional<KeyPath> path = KeyPath::of(type, key)) {
      binding.keys_.push_back(std::move(*path));
    }
  }
  for (const Condition& condition : pattern.conditions) {
    if (std::optional<KeyPath> path = KeyPath::of(type, condition.field)) {
      binding.tests_.push_back(
          {std::move(*path), key_of(unquoted(condition.value)), condition.negated});
    }
  }
  const bool has_all = binding.keys_.size() == pattern.keys.size() &&
                       binding.tests_.size() == pattern.conditions.size();
  return has_all ? std::optional(std::move(binding)) : std::nullopt;
}

std::optional<std::uint64_t> PatternBinding::key(EventRef event) const {
  for (const Test& test : tests_) {
    const std::optional<std::uint64_t> key = test.path.key(event);
    if (!key || (*key == test.key) == test.negated) {
      return std::nullopt;
    }
  }
  std::uint64_t combined = 0;
  for (std::size_t i = 0; i < keys_.size(); ++i) {
    const std::optional<std::uint64_t> key = keys_[i].key(event);
    if (!key) {
      return std::nullopt;
    }
    combined = (i == 0 ? 0 : scrambled(combined)) + *key;
  }
  return combined;
}

void learn(KnownEvents& known, std::uint32_t source, const EventClass& type) {
  if (!type.is_synthetic()) {
    std::set<std::string>& fields = known[{source, type.name}];
    for (const Field& field : type.fields) {
      fields.insert(field.name);
    }
  }
}

std::optional<std::string> explain_misfit(Sources sources, const KnownEvents& known,
                                          const Pattern& pattern) {
  constexpr std::size_t shown = 5;
  const bool names_source = pattern.event.find('/') != std::string::npos;
  std::vector<std::string> events;
  std::vector<std::string> fields;
  bool event_exists = false;
  for (const auto& [event, its_fields] : known) {
    const std::string& source = sources[event.first]->description.name;
    events.push_back(names_source ? source + "/" + event.second : event.second);
    if (name_fits(sources, pattern, event.first, event.second)) {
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
    std::string_view whole = key;
    static_cast<void>(ByteSlice::take_from(whole));
    if (std::ranges::find(fields, whole) == fields.end()) {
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

}  // namespace tracebraid::match
