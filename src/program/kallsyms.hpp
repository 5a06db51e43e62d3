#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "program/function.hpp"

namespace tracebraid {

/// The functions of a Linux kernel and its modules, from /proc/kallsyms or System.map.
class Kallsyms {
public:
  /// Where a recording says that "_text" or "_stext" was.
  struct Landmark {
    std::string symbol;
    std::uint64_t address = 0;
  };

  Kallsyms() = default;
  /// Lines that name no code are passed over. So is address 0, which is all that the kernel shows
  /// to a user without the right to see more. A list from another boot is moved to `landmark`, and
  /// loses its modules, which were elsewhere.
  explicit Kallsyms(std::string_view text, const Landmark* landmark = nullptr);

  [[nodiscard]] bool empty() const { return functions_.empty(); }
  /// By address, one for each address.
  [[nodiscard]] std::span<const Function> functions() const { return functions_; }
  /// The function that holds `address`, or null.
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;

private:
  std::vector<Function> functions_;
};

}  // namespace tracebraid
