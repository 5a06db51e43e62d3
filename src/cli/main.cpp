#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <new>
#include <system_error>

#include "command.hpp"
#include "heap.hpp"
#include "parse.hpp"
#include "signals.hpp"

namespace tracebraid::cli {
namespace {

constexpr int exit_failed = 1;
constexpr int exit_wrong_usage = 2;

int run(int argc, char** argv, Console& console) {
  const std::vector<Command> commands{merge_command(),   view_command(),     explain_command(),
                                      profile_command(), coverage_command(), print_command(),
                                      info_command(),    clocks_command(),   check_command(),
                                      dump_command(),    query_command()};
  Invocation call{.console = console};
  const Command* command = parse(argc, argv, commands, call);
  if (is_terminal(STDERR_FILENO)) {
    call.options.on_progress = [&console](double share) { console.show_progress(share); };
  }
  const int status = command != nullptr ? command->run(call) : 0;
  if (!std::cout.flush()) {
    throw Error("cannot write the output: " + std::generic_category().message(errno));
  }
  return status;
}

}  // namespace
}  // namespace tracebraid::cli

int main(int argc, char** argv) {
  using namespace tracebraid::cli;
  start_heap_on_huge_pages();
  std::ios::sync_with_stdio(false);
  Console console;
  try {
    clean_up_on_signals();
    return run(argc, argv, console);
  } catch (const tracebraid::UsageError& error) {
    console.show_error(error.what());
    return exit_wrong_usage;
  } catch (const std::bad_alloc&) {
    console.show_error("out of memory. Try fewer --threads, or a window with --begin and --end");
  } catch (const std::exception& error) {
    if (!std::cout && output_was_closed()) {
      return 0;
    }
    console.show_error(error.what());
  }
  return exit_failed;
}
