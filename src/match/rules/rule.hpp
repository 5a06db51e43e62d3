#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid::match {

/// `FIELD=VALUE` or `FIELD!=VALUE` among the keys: only events with that text or integer fit, or
/// only those with another.
struct Condition {
  std::string field;
  std::string value;  ///< As it was written, with any quotes.
  bool negated = false;

  bool operator==(const Condition&) const = default;
};

/// One side of a rule: `[SOURCE/]EVENT(KEY, ...)`.
struct Pattern {
  /// A glob. What comes before a slash is a source, if there is one of that name.
  std::string event;
  /// Fields, with dots between the levels of a structure. A variant adds no level.
  std::vector<std::string> keys;
  std::vector<Condition> conditions;

  bool operator==(const Pattern&) const = default;
};

struct Rule {
  Pattern left;
  Pattern right;
  bool simultaneous = false;
  std::int64_t margin = 0;   ///< After `min` or `within`, in nanoseconds.
  std::int64_t longest = 0;  ///< After `max`.
  /// One source may receive a message several times. If no other receives any, its own count.
  bool broadcast = false;
  bool once = false;  ///< Only keys that occur once on each side pair.
  /// Wanted only where the rules before it pair nothing. It is no part of the rule's text.
  bool fallback = false;
  /// One of several that each pair a part of the traffic, so that none makes another needless.
  bool is_joint = false;
};

/// What one `--match` asks for.
struct Request {
  std::string text;
  std::vector<Rule> rules;  ///< A ready rule may stand for several, of which one must match.
  bool automatic = false;
};

/// Throws UsageError.
[[nodiscard]] Request parse_request(std::string_view text);
/// One side alone, as the value of `option`. With no keys it needs no parentheses.
[[nodiscard]] Pattern parse_pattern(std::string_view option, std::string_view text);

/// The rules that a name such as "tcp" stands for, and for "auto" those of all names.
[[nodiscard]] std::vector<Rule> ready_rules(std::string_view name);

/// As `parse_request` takes it, with all that decides which events it pairs.
[[nodiscard]] std::string to_string(const Rule& rule);
[[nodiscard]] std::string to_string(const Pattern& pattern);

/// `text` as the value of a Condition. It must hold no double quote.
[[nodiscard]] std::string condition_value(std::string_view text);

}  // namespace tracebraid::match
