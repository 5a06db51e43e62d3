#pragma once

#include <optional>
#include <string_view>

#include "hardware/capture/capture.hpp"
#include "tracebraid/options.hpp"

namespace tracebraid::coresight {

/// What `Options::trace_units` say of a file that would go by `source_name`, if they speak of it.
/// Throws UsageError.
[[nodiscard]] std::optional<Capture> describe_bare_buffer(const InputFile& file,
                                                          std::string_view source_name,
                                                          const Options& options);

/// A stream that needs no description, such as ITM from an SWO pin, if the file is one.
[[nodiscard]] std::optional<Capture> recognise_bare_buffer(const InputFile& file);

}  // namespace tracebraid::coresight
