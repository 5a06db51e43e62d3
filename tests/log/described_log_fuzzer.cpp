// The first line holds settings, with tabs between them: "pattern=...", "zone=UTC". The log
// follows.

#include <cstdlib>

#include "base/text.hpp"
#include "conformance/contract.hpp"
#include "pipeline/choose_readers.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace tracebraid;
  const std::string_view text = as_text({data, size});
  const std::string_view settings = text.substr(0, text.find('\n'));
  Options options;
  Workers workers(1);
  Diagnostics diagnostics;
  try {
    for (const std::string_view setting : split(settings, '\t')) {
      const std::string_view option = setting.substr(0, setting.find('='));
      if (option == "frequency" ||
          std::ranges::any_of(input_format("log").options,
                              [&](const FormatOption& each) { return each.help.name == option; })) {
        options.set(option, "input" + std::string(setting.substr(option.size())));
      }
    }
    ReadRequest request{
        .files = {InputFile::in_memory("input", std::string(text.substr(settings.size())))},
        .is_single_file = true,
        .source_name = [](std::string_view path) { return std::string(path); },
        .options = options,
        .workers = workers,
        .diagnostics = diagnostics};
    for (const std::unique_ptr<Source>& source : read_sources(request, "log")) {
      if (!testing::breaches_of_contract(*source).empty()) {
        std::abort();
      }
    }
  } catch (const Error&) {
    return 0;  // A refusal is a right answer to arbitrary bytes.
  }
  return 0;
}
