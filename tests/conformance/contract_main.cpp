// reader_contract INPUT [--OPTION VALUE]...
//
// Prints each way in which the input's sources break the contract of a Source, and nothing else.

#include <fmt/core.h>

#include <cstdio>

#include "conformance/contract.hpp"
#include "pipeline/scan.hpp"

int main(int count, char** arguments) try {
  using namespace tracebraid;
  Options options;
  for (int index = 1; index < count; ++index) {
    const std::string_view argument = arguments[index];
    if (argument.starts_with("--") && index + 1 < count) {
      options.set(argument.substr(2), arguments[++index]);
    } else {
      options.add(Input::parse(argument));
    }
  }
  Workers workers(options.threads);
  Diagnostics diagnostics;
  const ScannedInputs inputs(options, workers, diagnostics);
  for (const auto& source : inputs.sources()) {
    for (const std::string& breach : testing::breaches_of_contract(*source)) {
      fmt::print("{}: {}\n", source->description.name, breach);
    }
  }
  return 0;
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
