#include "parse.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

#include "reference.hpp"

namespace tracebraid::cli {
namespace {

constexpr const char* overview_footer =
    R"(An INPUT is [NAME=]PATH: a file, a folder to search, an archive, a .toml rig file, or "-".

Examples:
  tracebraid info lttng-traces/
  tracebraid merge host.pftrace mcu=zephyr/ --match auto -o merged.pftrace
  tracebraid clocks host/ mcu/ --match 'send(id) -> receive(id)' --html clocks.html
  tracebraid print snapshot/ --image firmware.elf --event call

`tracebraid COMMAND --help` lists a command's options.)";

std::string first_name(const Argument& argument) {
  return argument.names.substr(0, argument.names.find(','));
}

CLI::Option* add_argument(CLI::App& app, const Argument& argument) {
  if (argument.value.empty()) {
    return app.add_flag(argument.names)->description(argument.help);
  }
  return app.add_option(argument.names)
      ->description(argument.help)
      ->type_name(argument.value)
      ->required(argument.required);
}

void declare(CLI::App& app, const Command& command) {
  app.group("Commands")->footer("Examples:\n" + command.examples);
  for (const Argument& argument : command.arguments) {
    CLI::Option* option = add_argument(app, argument);
    if (argument.value.find('|') != std::string::npos) {
      option->check(CLI::IsMember(CLI::detail::split(argument.value, '|')).description(""));
    }
  }
  app.add_option("INPUT")
      ->description("[NAME=]PATH: a file, a folder, an archive, a .toml rig file, or \"-\"")
      ->type_name("")
      ->expected(1, -1)
      ->allow_extra_args()
      ->required(command.needs_input);
  for (const OptionHelp& help : option_help()) {
    add_argument(app, argument_for(help))
        ->group(std::string(help.group))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
}

void collect(const CLI::App& app, const Command& command, Invocation& call) {
  for (const Argument& argument : command.arguments) {
    for (const std::string& value : app.get_option(first_name(argument))->results()) {
      call.arguments[first_name(argument)] = value;
    }
  }
  // Inputs first, so that the command line overrides a rig file.
  for (const std::string& input : app.get_option("INPUT")->results()) {
    call.options.add(Input::parse(input));
    call.given.emplace_back("", input);
  }
  for (const OptionHelp& help : option_help()) {
    for (const std::string& value : app.get_option("--" + std::string(help.name))->results()) {
      call.options.set(help.name, value);
      call.given.emplace_back("--" + std::string(help.name),
                              help.value.empty() ? std::nullopt : std::optional(value));
    }
  }
}

}  // namespace

const Command* parse(int argc, char** argv, const std::vector<Command>& commands,
                     Invocation& call) {
  CLI::App app("Puts Perfetto, CTF and CoreSight traces on one timeline.", "tracebraid");
  app.get_formatter()->label("SUBCOMMAND", "COMMAND");
  app.set_version_flag("--version", "tracebraid " + std::string(version()));
  app.require_subcommand(0, 1);
  const CLI::Option* wants_manual =
      app.add_flag("--manual")->description("Print the manual page, as roff");
  const CLI::Option* shell = app.add_option("--completion", "Print a shell's completion script")
                                 ->type_name("bash|zsh|fish")
                                 ->check(CLI::IsMember({"bash", "zsh", "fish"}).description(""));
  for (const Command& command : commands) {
    declare(*app.add_subcommand(command.name, command.summary), command);
  }
  app.footer(overview_footer);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    const std::string name =
        app.get_subcommands().empty() ? "" : app.get_subcommands().front()->get_name() + " ";
    throw UsageError(std::string(error.what()) + ". See `tracebraid " + name + "--help`");
  }
  if (*wants_manual || *shell) {
    std::cout << (*shell ? completion(shell->results().front(), commands) : manual(commands));
    return nullptr;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) {
      collect(*app.get_subcommand(command.name), command, call);
      return &command;
    }
  }
  throw UsageError("name a command. See `tracebraid --help`");
}

}  // namespace tracebraid::cli
