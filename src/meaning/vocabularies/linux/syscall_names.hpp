#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracebraid::meaning {

/// "sys_read", or else "sys_63". `architecture` is as `uname -m` gives it.
[[nodiscard]] std::string syscall_name(std::string_view architecture, std::int64_t number);

}  // namespace tracebraid::meaning
