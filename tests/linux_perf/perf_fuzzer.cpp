#include "base/bytes.hpp"
#include "conformance/contract.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tracebraid::testing::fuzz_reader("perf", tracebraid::as_text({data, size}));
  return 0;
}
