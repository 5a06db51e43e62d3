#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "formats/log/grammar.hpp"

namespace re2 {
class RE2;
}

namespace tracebraid::log {

/// A user's regular expression. It takes time in proportion to a line's length, whatever it is.
/// Safe to use from many threads.
class Pattern {
public:
  /// Throws UsageError.
  explicit Pattern(std::string_view expression);

  [[nodiscard]] bool has_group(std::string_view name) const;

  /// If it occurs in `text`, calls `take` for each named group that took part, from the left.
  bool search(std::string_view text, const std::function<void(const Value&)>& take) const;

private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace tracebraid::log
