#include "formats/log/pattern.hpp"

#include <fmt/core.h>
#include <re2/re2.h>

#include <array>

#include "tracebraid/error.hpp"

namespace tracebraid::log {
namespace {

constexpr int most_groups = 63;

}  // namespace

Pattern::Pattern(std::string_view expression) {
  // As bytes, so that "." also passes over noise that is no UTF-8.
  RE2::Options options(RE2::Latin1);
  options.set_log_errors(false);
  expression_ = std::make_shared<const RE2>(std::string(expression), options);
  if (!expression_->ok()) {
    throw UsageError(
        fmt::format("{}. The syntax is RE2's, with fields as (?P<name>...)", expression_->error()));
  }
  if (expression_->NumberOfCapturingGroups() > most_groups) {
    throw UsageError(fmt::format("a pattern may have at most {} groups", most_groups));
  }
}

bool Pattern::has_group(std::string_view name) const {
  return expression_->NamedCapturingGroups().contains(std::string(name));
}

bool Pattern::search(std::string_view text, const std::function<void(const Value&)>& take) const {
  std::array<re2::StringPiece, most_groups + 1> groups;
  if (!expression_->Match({text.data(), text.size()}, 0, text.size(), RE2::UNANCHORED,
                          groups.data(), expression_->NumberOfCapturingGroups() + 1)) {
    return false;
  }
  for (const auto& [number, name] : expression_->CapturingGroupNames()) {
    if (const re2::StringPiece group = groups[number]; group.data() != nullptr) {
      take({name, {group.data(), group.size()}});
    }
  }
  return true;
}

}  // namespace tracebraid::log
