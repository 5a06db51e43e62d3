#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace tracebraid::ftrace {

/// The tracer's own events and their fields, as the kernel names them.
namespace own_name {

inline const std::string print = "print";
inline const std::string function = "function";
inline const std::string funcgraph_entry = "funcgraph_entry";
inline const std::string funcgraph_exit = "funcgraph_exit";
/// Text shows a call that calls nothing in one line. This marks its end, and counts as no event.
inline const std::string leaf_exit = "tracebraid:funcgraph_exit";
inline const std::string kernel_stack = "kernel_stack";
inline const std::string user_stack = "user_stack";

inline const std::string buf = "buf";
inline const std::string ip = "ip";
inline const std::string parent_ip = "parent_ip";
inline const std::string func = "func";
inline const std::string depth = "depth";
inline const std::string duration = "duration";
inline const std::string caller = "caller";
inline const std::string ret = "ret";

}  // namespace own_name

/// "cpu3", or "wifi/cpu3" in the instance "wifi".
[[nodiscard]] inline std::string stream_name(std::string_view instance, std::uint32_t cpu) {
  return std::string(instance).append(instance.empty() ? "cpu" : "/cpu") + std::to_string(cpu);
}

}  // namespace tracebraid::ftrace
