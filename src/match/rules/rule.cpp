#include "match/rules/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::match {
namespace {

constexpr std::size_t npos = std::string_view::npos;

/// Works on a copy in which quoted values are blanked, so that their punctuation means nothing.
class RuleParser {
public:
  RuleParser(std::string_view option, std::string_view text)
      : option_(option), text_(text), plain_(text) {
    for (std::size_t open = text.find('"'); open != npos; open = text.find('"', open + 1)) {
      const std::size_t close = text.find('"', open + 1);
      if (trim(text.substr(0, open)).ends_with('=')) {
        if (close == npos) {
          fail("a value's double quote is never closed");
        }
        std::fill(plain_.begin() + open, plain_.begin() + close + 1, '_');
        open = close;
      }
    }
  }

  [[nodiscard]] Rule rule() const {
    const std::string_view all = plain_;
    // An event's name may hold anything, so the operator is the first that follows a parenthesis.
    for (std::size_t close = all.find(')'); close != npos; close = all.find(')', close + 1)) {
      const std::string_view rest = trim(all.substr(close + 1));
      if (rest.starts_with("->") || rest.starts_with('=')) {
        return parse_sides(all.substr(0, close), rest);
      }
    }
    fail("expected EVENT(KEY) -> EVENT(KEY), EVENT(KEY) = EVENT(KEY), packets, tcp, ros2 or auto");
  }

  [[nodiscard]] Pattern pattern() const {
    const std::string_view all = trim(plain_);
    if (all.find_first_of("()") == npos && !all.empty()) {
      return {written(all)};
    }
    if (!all.ends_with(')')) {
      fail("expected EVENT(KEY), such as request(id)");
    }
    return parse_side(all.substr(0, all.size() - 1));
  }

private:
  [[noreturn]] void fail(std::string_view why) const {
    throw UsageError(printable(fmt::format("--{} '{}': {}", option_, text_, why)));
  }

  /// What the user wrote in the place of a part of the copy.
  [[nodiscard]] std::string written(std::string_view part) const {
    part = trim(part);
    return part.empty() ? "" : std::string(text_.substr(part.data() - plain_.data(), part.size()));
  }

  void add_key(std::string_view key, Pattern& pattern) const {
    if (key.empty() || key.find(')') != npos) {
      fail("expected field names with commas between them");
    }
    const std::size_t equals = key.find('=');
    if (equals == npos) {
      pattern.keys.push_back(written(key));
      return;
    }
    const bool negated = key.substr(0, equals).ends_with('!');
    const Condition condition{written(key.substr(0, equals - int{negated})),
                              written(key.substr(equals + 1)), negated};
    if (condition.field.empty() || condition.value.empty() || condition.field.ends_with('!')) {
      fail("a condition is FIELD=VALUE or FIELD!=VALUE, such as name=send");
    }
    pattern.conditions.push_back(condition);
  }

  /// `side` ends before its closing parenthesis.
  [[nodiscard]] Pattern parse_side(std::string_view side) const {
    const std::size_t open = side.rfind('(');
    if (open == npos || trim(side.substr(0, open)).empty()) {
      fail("expected an event's name, and then its key fields in parentheses");
    }
    Pattern pattern{written(side.substr(0, open))};
    if (const std::string_view keys = trim(side.substr(open + 1)); !keys.empty()) {
      for (const std::string_view key : split(keys, ',')) {
        add_key(key, pattern);
      }
    }
    return pattern;
  }

  [[nodiscard]] Rule parse_sides(std::string_view left, std::string_view rest) const {
    Rule rule{.left = parse_side(left), .simultaneous = rest.starts_with('=')};
    rest.remove_prefix(rule.simultaneous ? 1 : 2);
    const std::size_t close = rest.rfind(')');
    rule.right = parse_side(rest.substr(0, close == npos ? 0 : close));
    if (rule.left.keys.size() != rule.right.keys.size()) {
      fail("both sides need the same number of keys");
    }
    for (std::string_view tail = trim(rest.substr(close + 1)); !tail.empty();) {
      std::size_t end = tail.size();
      for (const std::string_view word :
           {" min ", " min-", " max", " within", " broadcast", " once"}) {
        end = std::min(end, tail.find(word));
      }
      apply_clause(trim(tail.substr(0, end)), rule);
      tail = trim(tail.substr(end));
    }
    if (rule.longest != 0 && rule.longest <= rule.margin) {
      fail("'max' must be longer than 'min'");
    }
    return rule;
  }

  void apply_clause(std::string_view clause, Rule& rule) const {
    const auto duration_after = [&](std::string_view word) {
      return clause.starts_with(word) ? parse_duration(trim(clause.substr(word.size())))
                                      : std::nullopt;
    };
    const std::optional<std::int64_t> margin = duration_after(rule.simultaneous ? "within" : "min");
    const std::optional<std::int64_t> longest = duration_after("max");
    if (clause == "broadcast" || clause == "once") {
      (clause == "once" ? rule.once : rule.broadcast) = true;
    } else if (margin && *margin >= (rule.simultaneous ? 0 : -longest_lead)) {
      rule.margin = *margin;
    } else if (longest > 0 && !rule.simultaneous) {
      rule.longest = *longest;
    } else {
      fail(rule.simultaneous ? "only 'within DURATION', such as 'within 20us', 'broadcast' and "
                               "'once' may follow this rule"
                             : "only 'min DURATION' and 'max DURATION', such as 'min 20us', "
                               "'broadcast' and 'once' may follow this rule");
    }
  }

  static constexpr std::int64_t longest_lead = 3600 * nanoseconds_per_second;

  std::string_view option_;
  std::string_view text_;
  std::string plain_;
};

std::string exact_duration(std::int64_t nanoseconds) {
  for (const char* unit : {"ns", "us", "ms"}) {
    if (nanoseconds % 1000 != 0) {
      return fmt::format("{}{}", nanoseconds, unit);
    }
    nanoseconds /= 1000;
  }
  return fmt::format("{}s", nanoseconds);
}

}  // namespace

Request parse_request(std::string_view text) {
  Request request{std::string(trim(text))};
  request.automatic = request.text == "auto";
  request.rules = ready_rules(request.text);
  if (request.rules.empty() && request.text != "packets") {
    request.rules.push_back(RuleParser("match", request.text).rule());
  }
  return request;
}

Pattern parse_pattern(std::string_view option, std::string_view text) {
  return RuleParser(option, text).pattern();
}

std::string to_string(const Pattern& pattern) {
  std::vector<std::string> parts;
  parts.reserve(pattern.conditions.size() + pattern.keys.size());
  for (const Condition& condition : pattern.conditions) {
    parts.push_back(condition.field + (condition.negated ? "!=" : "=") + condition.value);
  }
  parts.insert(parts.end(), pattern.keys.begin(), pattern.keys.end());
  return fmt::format("{}({})", pattern.event, join(parts, ", "));
}

std::string to_string(const Rule& rule) {
  std::string text =
      to_string(rule.left) + (rule.simultaneous ? " = " : " -> ") + to_string(rule.right);
  if (rule.margin != 0) {
    text += (rule.simultaneous ? " within " : " min ") + exact_duration(rule.margin);
  }
  text += rule.longest != 0 ? " max " + exact_duration(rule.longest) : "";
  return text + (rule.broadcast ? " broadcast" : "") + (rule.once ? " once" : "");
}

std::string condition_value(std::string_view text) {
  const bool is_plain = !text.empty() && trim(text) == text && text.find_first_of(",()=") == npos;
  return is_plain ? std::string(text) : fmt::format("\"{}\"", text);
}

}  // namespace tracebraid::match
