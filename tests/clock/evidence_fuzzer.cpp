// Clocks, snapshots and event times come from outside too. Any at all must solve without a fault.

#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "clock/random_evidence.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (tracebraid::testing::solve_random_evidence({data, size}) != 0) {
    std::abort();
  }
  return 0;
}
