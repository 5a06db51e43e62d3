#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "base/bytes.hpp"
#include "match/rules/rule.hpp"
#include "tracebraid/error.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracebraid;
  match::Request request;
  try {
    request = match::parse_request(as_text({data, size}));
  } catch (const Error&) {
    return 0;
  }
  // A rule that is printed reads back as the same rule.
  for (const match::Rule& rule : request.rules) {
    const std::string text = to_string(rule);
    if (to_string(match::parse_request(text).rules.at(0)) != text) {
      std::abort();
    }
  }
  return 0;
}
