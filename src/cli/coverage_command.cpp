#include <iostream>

#include "command.hpp"

namespace tracebraid::cli {
namespace {

int run_coverage(const Invocation& call) {
  const Timeline timeline = call.open();
  const Coverage coverage = timeline.coverage();
  call.console.show(timeline.problems());
  if (call.format({{".info", "lcov"}, {".lcov", "lcov"}}) == "lcov") {
    call.deliver(timeline, to_lcov(coverage));
    std::cerr << to_text(coverage.basis);
  } else {
    call.deliver(timeline, to_text(coverage));
  }
  return 0;
}

}  // namespace

Command coverage_command() {
  return {.name = "coverage",
          .summary = "List the source lines and branches that an instruction trace executed",
          .examples =
              "  tracebraid coverage snapshot/ --image firmware.elf\n"
              "  tracebraid coverage perf.data --symbols ~/.debug --format lcov -o run.info",
          .arguments = {{"--format", "text|lcov", "Default: by the ending of FILE, else text"},
                        {"--output,-o", "FILE", "Write this file and not standard output"}},
          .run = run_coverage};
}

}  // namespace tracebraid::cli
