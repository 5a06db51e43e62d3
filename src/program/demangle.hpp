#pragma once

#include <string>

namespace tracebraid {

/// A C++ symbol as its source spells it. Any other name stays as it is.
[[nodiscard]] std::string demangle(const char* name);

}  // namespace tracebraid
