#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "program/program.hpp"

namespace tracebraid {

/// The functions of a Linux kernel and its modules, from /proc/kallsyms or System.map.
class Kallsyms {
public:
  Kallsyms() = default;
  /// Lines that name no code are passed over. So is address 0, which is all that the kernel shows
  /// to a user without the right to see more.
  explicit Kallsyms(std::string_view text);

  [[nodiscard]] bool empty() const { return functions_.empty(); }
  /// By address, one for each address.
  [[nodiscard]] std::span<const Function> functions() const { return functions_; }
  /// The function that holds `address`, or null.
  [[nodiscard]] const Function* function_at(std::uint64_t address) const;
  /// Where "_text" or "_stext" is. By these, a recording tells where the kernel was loaded.
  [[nodiscard]] std::optional<std::uint64_t> start(std::string_view symbol) const;

private:
  std::vector<Function> functions_;
  std::optional<std::uint64_t> text_;
  std::optional<std::uint64_t> stext_;
};

}  // namespace tracebraid
