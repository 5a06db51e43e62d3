#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>

#include "base/bytes.hpp"
#include "match/rules/rule.hpp"
#include "model/source.hpp"
#include "model/value_ref.hpp"

namespace tracebraid::match {

using Sources = std::span<const std::unique_ptr<Source>>;

/// A pattern with its source told from its event.
struct Target {
  Target(Sources sources, const Pattern& pattern);

  [[nodiscard]] bool fits(std::uint32_t its_source, std::string_view name) const;

  std::optional<std::uint32_t> source;
  std::string_view event;
};

/// Where one class keeps a key: a field, and the members below it.
struct KeyPath {
  std::uint32_t slot = 0;
  std::vector<std::string_view> members;
};

/// A pattern, ready for the events of one class. It refers to the pattern's texts.
class PatternBinding {
public:
  /// None if no event of this class can fit.
  [[nodiscard]] static std::optional<PatternBinding> of(Sources sources, const Pattern& pattern,
                                                        std::uint32_t source,
                                                        const EventClass& type);

  /// A number that equal keys share. None if the event fails a condition, or lacks a key.
  [[nodiscard]] std::optional<std::uint64_t> key(EventRef event) const;
  /// One of the keys of an event that has them.
  [[nodiscard]] ValueRef value(EventRef event, std::size_t index) const;

private:
  /// A Condition.
  struct FieldTest {
    FieldTest(KeyPath its_path, std::string_view value);

    [[nodiscard]] bool passes(EventRef event) const;

    KeyPath path;
    std::string_view text;
    std::optional<std::uint64_t> number;
  };

  std::vector<KeyPath> keys_;
  std::vector<FieldTest> tests_;
};

/// The fields of every event that was seen, by source and name, to explain a pattern that fails.
using KnownEvents = std::map<std::pair<std::uint32_t, std::string>, std::set<std::string>>;

void learn(KnownEvents& known, std::uint32_t source, const EventClass& type);

/// Why no event has fitted `pattern`, with the nearest names that the sources do have. None if its
/// names are right and it has no conditions.
[[nodiscard]] std::optional<std::string> explain_misfit(Sources sources, const KnownEvents& known,
                                                        const Pattern& pattern);

/// A number that equal values share, whatever their width, sign or format.
[[nodiscard]] std::uint64_t key_of(ValueRef value);

/// Scatters the bits of a number, one to one.
[[nodiscard]] constexpr std::uint64_t scrambled(std::uint64_t value) {
  value = (value ^ value >> 32U) * hash_multiplier + 1;
  value = (value ^ value >> 29U) * 0xD6E8FEB86659FD93U;
  return value ^ value >> 32U;
}

}  // namespace tracebraid::match
