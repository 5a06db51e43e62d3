#pragma once

#include <map>
#include <memory>
#include <set>
#include <span>

#include "match/rules/keys.hpp"
#include "match/rules/rule.hpp"
#include "model/source.hpp"

namespace tracebraid::match {

using Sources = std::span<const std::unique_ptr<Source>>;

/// The source that a pattern names before a slash, if any.
[[nodiscard]] std::optional<std::uint32_t> source_of(Sources sources, const Pattern& pattern);

/// A Pattern, ready for the events of one class.
class PatternBinding {
public:
  /// None unless the source, the name and the fields fit.
  [[nodiscard]] static std::optional<PatternBinding> of(Sources sources, const Pattern& pattern,
                                                        std::uint32_t source,
                                                        const EventClass& type);

  /// All its keys as one number. None if the event fails a condition or lacks a key.
  [[nodiscard]] std::optional<std::uint64_t> key(EventRef event) const;
  /// The value of the pattern's key number `i`, as JSON.
  [[nodiscard]] std::optional<std::string> json(EventRef event, std::size_t i) const {
    return keys_[i].json(event);
  }

private:
  struct Test {
    KeyPath path;
    std::uint64_t key;
    bool negated;
  };

  std::vector<KeyPath> keys_;
  std::vector<Test> tests_;
};

/// The fields of the events that were seen, by source and name.
using KnownEvents = std::map<std::pair<std::uint32_t, std::string>, std::set<std::string>>;

void learn(KnownEvents& known, std::uint32_t source, const EventClass& type);

/// Why no event fits `pattern`, with the nearest names that the sources do have. None if its
/// names are right and it has no conditions.
[[nodiscard]] std::optional<std::string> explain_misfit(Sources sources, const KnownEvents& known,
                                                        const Pattern& pattern);

}  // namespace tracebraid::match
