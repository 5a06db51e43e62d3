#pragma once

#include <string>
#include <string_view>

#include "analysis/explain/findings.hpp"

// As in Explanation.

namespace tracebraid::analysis {

[[nodiscard]] std::string explanation_text(const Explained& explained,
                                           std::string_view view_command);
[[nodiscard]] std::string explanation_page(const Explained& explained,
                                           std::string_view view_command);
void write_explanation_json(const Explained& explained, const TextSink& sink);

}  // namespace tracebraid::analysis
