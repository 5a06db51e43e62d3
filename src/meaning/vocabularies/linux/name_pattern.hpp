#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "meaning/occurrence.hpp"

namespace tracebraid::meaning {

/// A name with the values of fields in it, as in "{name} Frequency".
class NamePattern {
public:
  /// The fields become required. `pattern` must stay where it is.
  NamePattern(Fields& fields, std::string_view pattern) {
    for (std::size_t open = pattern.find('{'); open != std::string_view::npos;
         open = pattern.find('{')) {
      const std::size_t close = pattern.find('}', open);
      parts_.emplace_back(pattern.substr(0, open),
                          fields.required(pattern.substr(open + 1, close - open - 1)));
      pattern.remove_prefix(close + 1);
    }
    rest_ = pattern;
  }

  [[nodiscard]] std::string of(const Occurrence& event) const {
    std::string name;
    for (const auto& [text, field] : parts_) {
      name.append(text).append(event.label(field));
    }
    return name.append(rest_);
  }

private:
  std::vector<std::pair<std::string_view, FieldSlot>> parts_;
  std::string_view rest_;
};

}  // namespace tracebraid::meaning
