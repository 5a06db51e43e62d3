// Unlike evidence_fuzzer.cpp, this gives the fit enough sound evidence to go deep, and knows the
// truth.

#include <fmt/core.h>

#include <cstdlib>

#include "clock/scripted_traffic.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string broken = tracebraid::testing::broken_promise_of_traffic({data, size});
  if (!broken.empty()) {
    fmt::print(stderr, "{}\n", broken);
    std::abort();
  }
  return 0;
}
