#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/format.hpp"

namespace tracebraid {

/// The option by which the user overrules the readers' scores.
inline constexpr std::string_view input_format_option = "input-format";

/// The format of this name that can be read. Throws UsageError, with the names that exist.
[[nodiscard]] const Format& input_format(std::string_view name);

/// Gives each file to the reader that is surest of it, and leaves in `request` those that none
/// took. `stated_format` is `Input::format`. The sources come in the order of their formats.
[[nodiscard]] std::vector<std::unique_ptr<Source>> read_sources(ReadRequest& request,
                                                                std::string_view stated_format);

}  // namespace tracebraid
