#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/source.hpp"

namespace tracebraid::testing {

/// The ways in which `source` breaks the promises of model/source.hpp. Empty if it keeps them.
[[nodiscard]] std::vector<std::string> breaches_of_contract(const Source& source);

/// For a fuzz target: reads `bytes` as one file of `format`, and aborts at a breach.
void fuzz_reader(std::string_view format, std::string_view bytes);

}  // namespace tracebraid::testing
