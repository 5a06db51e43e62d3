#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hardware/unit.hpp"
#include "model/source.hpp"

namespace tracebraid::coresight {

/// Sums instructions and time by function and by VMID. A function's time leaves out its callees.
class Profile {
public:
  /// Takes all that a decoder at `Detail::ranges` makes. With no `maps`, there are no times.
  void add(const Unit& unit, Decoder& decoder,
           std::span<const std::shared_ptr<const ClockMap>> maps);
  void add(const Profile& other);

  [[nodiscard]] std::vector<SummaryTable> tables() const;

private:
  struct Sum {
    std::uint64_t instructions = 0;
    std::uint64_t calls = 0;
    std::optional<std::uint64_t> nanoseconds;

    void add(const Sum& other);
  };

  using Key = std::pair<std::optional<std::uint64_t>, std::optional<std::string>>;

  std::map<Key, Sum> sums_;  ///< By VMID and function.
};

}  // namespace tracebraid::coresight
