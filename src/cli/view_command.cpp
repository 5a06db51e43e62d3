#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <iostream>
#include <limits>
#include <sstream>

#include "command.hpp"

namespace tracebraid::cli {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

ViewOptions view_options(const Invocation& call) {
  ViewOptions options;
  if (const auto port = call.whole_number("--port", std::numeric_limits<std::uint16_t>::max())) {
    options.port = static_cast<std::uint16_t>(*port);
  }
  if (call.has("--ui")) {
    options.ui = call.get("--ui");
  }
  if (const auto seconds = call.whole_number("--timeout")) {
    options.timeout = std::chrono::seconds(*seconds);
  }
  if (const auto megabytes = call.whole_number("--warn-above")) {
    options.warning_bytes = std::uint64_t{*megabytes} * 1'000'000;
  }
  return options;
}

/// The command for the user's own machine. SSH_CONNECTION is "CLIENT PORT SERVER PORT".
std::string forwarding_command(const std::string& connection, std::uint16_t port) {
  std::string skipped;
  std::string server;
  std::string ssh_port;
  std::istringstream(connection) >> skipped >> skipped >> server >> ssh_port;
  const std::string user = environment("USER");
  std::ostringstream line;
  line << "ssh -N -L " << port << ":127.0.0.1:" << port << ' '
       << (ssh_port.empty() || ssh_port == "22" ? "" : "-p " + ssh_port + " ")
       << (user.empty() ? "" : user + "@") << (server.empty() ? "HOST" : server);
  return line.str();
}

/// Returns whether a program could be started. It outlives this one, and a Ctrl-C meant for it.
bool open_in_browser(std::string address) {
  std::string program = environment("BROWSER");
  program = program.empty() ? "xdg-open" : program.substr(0, program.find(':'));
  sigset_t none;
  sigset_t all;
  sigemptyset(&none);
  sigfillset(&all);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int descriptor : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, descriptor, "/dev/null", O_RDWR, 0);
  }
  char* const arguments[] = {program.data(), address.data(), nullptr};
  const int failure =
      posix_spawnp(nullptr, program.c_str(), &files, &attributes, arguments, environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  return failure == 0;
}

int run_view(const Invocation& call) {
  const ViewOptions options = view_options(call);
  const Timeline timeline = call.open();
  const View view = timeline.view(options);
  call.console.show(timeline.problems());

  if (const std::string connection = environment("SSH_CONNECTION"); !connection.empty()) {
    std::cerr << "This is an SSH session. On your own machine, forward the port:\n  "
              << forwarding_command(connection, view.port())
              << "\nThen open this address in a browser there:\n";
  } else if (!call.has("--no-open") && open_in_browser(view.address())) {
    std::cerr << "Opening the trace in your browser. If nothing appears, open this address:\n";
  } else {
    std::cerr << "Open this address in a browser:\n";
  }
  std::cout << view.address() << '\n' << std::flush;
  view.wait();
  if (!view.was_fetched()) {
    throw Error(
        "no viewer fetched the trace in time. Wait longer with --timeout, or write it with "
        "`tracebraid merge` and open that file in the viewer");
  }
  return 0;
}

}  // namespace

Command view_command() {
  return {.name = "view",
          .summary = "Merge the inputs and open the result in Perfetto's viewer",
          .examples =
              "  tracebraid view host.pftrace mcu=zephyr/ --match auto\n"
              "  tracebraid view huge.pftrace --begin +60s --end +65s --no-open",
          .arguments = {{"--no-open", "", "Only print the address, and start no browser"},
                        {"--port", "N", "The port of 127.0.0.1 to serve on (default: a free one)"},
                        {"--ui", "URL_OR_FOLDER", "A viewer other than https://ui.perfetto.dev"},
                        {"--timeout", "SECONDS", "How long to wait for the viewer (default: 600)"},
                        {"--warn-above", "MB", "The size that the viewer can take (default: 500)"}},
          .run = run_view};
}

}  // namespace tracebraid::cli
