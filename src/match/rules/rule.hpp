#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tracebraid::match {

/// `FIELD=VALUE` among the keys: only events with that text or integer fit.
struct Condition {
  std::string field;
  std::string value;  ///< As it was written, with any quotes.

  bool operator==(const Condition&) const = default;
};

/// One side of a rule: `[SOURCE/]EVENT(KEY, ...)`.
struct Pattern {
  /// A glob. What comes before a slash is a source, if there is one of that name.
  std::string event;
  /// Fields, with dots between the levels of a structure. A variant adds no level.
  std::vector<std::string> keys;
  bool skip_zero = false;  ///< A key of 0 means that the event has none.
  std::vector<Condition> conditions;

  bool operator==(const Pattern&) const = default;
};

struct Rule {
  Pattern left;
  Pattern right;
  bool simultaneous = false;
  std::int64_t margin = 0;  ///< After `min` or `within`, in nanoseconds.
  bool broadcast = false;   ///< One source may receive a message several times.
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

/// As `parse_request` takes it.
[[nodiscard]] std::string to_string(const Rule& rule);
[[nodiscard]] std::string to_string(const Pattern& pattern);

}  // namespace tracebraid::match
