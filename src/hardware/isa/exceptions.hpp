#pragma once

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>

namespace tracebraid::coresight {

/// The name of an exception of an Armv7-A or Armv7-R core, as PFT and ETMv3 number them.
[[nodiscard]] constexpr std::string_view v7_exception_name(std::uint32_t number) {
  // clang-format off
  constexpr std::string_view names[] = {
      "none",               "debug halt",            "SMC",      "Hyp",
      "asynchronous abort", "ThumbEE check",         "reserved", "reserved",
      "reset",              "undefined instruction", "SVC",      "prefetch abort",
      "data abort",         "generic",               "IRQ",      "FIQ"};
  // clang-format on
  return number < std::size(names) ? names[number] : "reserved";
}

/// The name of an M-profile exception, by its place in the vector table.
[[nodiscard]] inline std::string m_exception_name(std::uint32_t number) {
  constexpr std::string_view names[] = {"Thread",       "Reset",    "NMI",        "HardFault",
                                        "MemManage",    "BusFault", "UsageFault", "SecureFault",
                                        "reserved",     "reserved", "reserved",   "SVCall",
                                        "DebugMonitor", "reserved", "PendSV",     "SysTick"};
  return number < 16 ? std::string(names[number]) : "IRQ" + std::to_string(number - 16);
}

}  // namespace tracebraid::coresight
