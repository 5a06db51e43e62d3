#include "base/bytes.hpp"
#include "conformance/contract.hpp"

/// libtraceevent 1.7 keeps a few bytes of each malformed description.
extern "C" const char* __lsan_default_suppressions() { return "leak:libtraceevent\n"; }

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  tracebraid::testing::fuzz_reader("perf", tracebraid::as_text({data, size}));
  return 0;
}
