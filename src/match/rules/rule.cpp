#include "match/rules/rule.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"
#include "tracebraid/error.hpp"

namespace tracebraid::match {
namespace {

std::vector<Rule> tcp_rules() {
  const std::vector<std::string> socket{"seq", "ack_seq", "flags"};
  std::vector<std::string> device;
  for (const char* field : {"source_port", "dest_port", "seq", "ack_seq", "flags"}) {
    device.push_back(std::string("network_header.transport_header.") + field);
  }
  // LTTng renamed netif_receive_skb to net_if_receive_skb.
  return {{{"inet_sock_local_out", socket}, {"inet_sock_local_in", socket}},
          {{"net_dev_queue", device}, {"net*if_receive_skb", device}}};
}

std::vector<Rule> ros2_rules() {
  return {{.left = {"ros2:rmw_publish", {"timestamp"}, true},
           .right = {"ros2:rmw_take", {"source_timestamp"}, true},
           .broadcast = true}};
}

class RuleParser {
public:
  RuleParser(std::string_view option, std::string_view text) : option_(option), text_(text) {}

  [[nodiscard]] Rule parse() const {
    // An event's name may hold anything, so the operator is the first that follows a parenthesis.
    for (std::size_t close = text_.find(')'); close != npos; close = text_.find(')', close + 1)) {
      const std::string_view rest = trim(text_.substr(close + 1));
      if (rest.starts_with("->") || rest.starts_with('=')) {
        return parse_sides(text_.substr(0, close), rest);
      }
    }
    fail("expected EVENT(KEY) -> EVENT(KEY), EVENT(KEY) = EVENT(KEY), tcp, ros2 or auto");
  }

  [[nodiscard]] Pattern parse_one_side() const {
    if (text_.find_first_of("()") == npos && !text_.empty()) {
      return {std::string(text_)};
    }
    if (!text_.ends_with(')')) {
      fail("expected EVENT(KEY), such as request(id)");
    }
    return parse_pattern(text_.substr(0, text_.size() - 1));
  }

private:
  static constexpr std::size_t npos = std::string_view::npos;

  [[noreturn]] void fail(std::string_view why) const {
    throw UsageError(printable(fmt::format("--{} '{}': {}", option_, text_, why)));
  }

  /// `side` ends before its closing parenthesis.
  [[nodiscard]] Pattern parse_pattern(std::string_view side) const {
    const std::size_t open = side.rfind('(');
    if (open == npos || trim(side.substr(0, open)).empty()) {
      fail("each side needs an event's name, and then its key fields in parentheses");
    }
    Pattern pattern{std::string(trim(side.substr(0, open)))};
    if (const std::string_view keys = trim(side.substr(open + 1)); !keys.empty()) {
      for (const std::string_view key : split(keys, ',')) {
        if (key.empty() || key.find(')') != npos) {
          fail("expected field names with commas between them");
        }
        const std::size_t equals = key.find('=');
        if (equals == npos) {
          pattern.keys.emplace_back(key);
        } else if (equals == 0 || equals + 1 == key.size()) {
          fail("a condition is FIELD=VALUE, such as name=send");
        } else {
          pattern.conditions.push_back({std::string(trim(key.substr(0, equals))),
                                        std::string(trim(key.substr(equals + 1)))});
        }
      }
    }
    return pattern;
  }

  [[nodiscard]] Rule parse_sides(std::string_view left, std::string_view rest) const {
    Rule rule{.left = parse_pattern(left), .simultaneous = rest.starts_with('=')};
    rest.remove_prefix(rule.simultaneous ? 1 : 2);
    const std::size_t close = rest.rfind(')');
    rule.right = parse_pattern(close == npos ? "" : rest.substr(0, close));
    if (rule.left.keys.size() != rule.right.keys.size()) {
      fail("both sides need the same number of keys");
    }
    if (const std::string_view tail = trim(rest.substr(close + 1)); !tail.empty()) {
      const std::string_view word = rule.simultaneous ? "within" : "min";
      const std::optional<std::int64_t> margin =
          tail.starts_with(word) ? parse_duration(trim(tail.substr(word.size()))) : std::nullopt;
      if (!margin || *margin < 0) {
        fail(
            fmt::format("only '{} DURATION', such as '{} 20us', may follow this rule", word, word));
      }
      rule.margin = *margin;
    }
    return rule;
  }

  std::string_view option_;
  std::string_view text_;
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
  if (request.text == "tcp" || request.automatic) {
    request.rules = tcp_rules();
  }
  if (request.text == "ros2" || request.automatic) {
    std::ranges::move(ros2_rules(), std::back_inserter(request.rules));
  }
  if (request.rules.empty()) {
    request.rules.push_back(RuleParser("match", request.text).parse());
  }
  return request;
}

Pattern parse_pattern(std::string_view option, std::string_view text) {
  return RuleParser(option, trim(text)).parse_one_side();
}

std::string to_string(const Pattern& pattern) {
  std::vector<std::string> parts;
  parts.reserve(pattern.conditions.size() + pattern.keys.size());
  for (const Condition& condition : pattern.conditions) {
    parts.push_back(condition.field + "=" + condition.value);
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
  return text;
}

}  // namespace tracebraid::match
