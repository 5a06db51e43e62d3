#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "console.hpp"
#include "tracebraid/tracebraid.hpp"

namespace tracebraid::cli {

/// One run of a command, with its arguments parsed.
struct Invocation {
  Options options;
  /// The command's own arguments that were given, by their first long name: "--format".
  std::map<std::string, std::string, std::less<>> arguments;
  Console& console;
  /// What `options` came from: each option with its value, and each input with no option.
  std::vector<std::pair<std::string, std::optional<std::string>>> given;

  [[nodiscard]] bool has(std::string_view name) const { return arguments.contains(name); }
  [[nodiscard]] std::string get(std::string_view name) const {
    return has(name) ? arguments.find(name)->second : "";
  }

  /// None if it was not given. Throws UsageError.
  [[nodiscard]] std::optional<std::uint32_t> whole_number(
      std::string_view name, std::uint32_t most = std::numeric_limits<std::uint32_t>::max()) const;

  /// Opens the inputs, and shows at once what is wrong with them so far.
  [[nodiscard]] Timeline open() const {
    Timeline timeline(options);
    console.show(timeline.problems());
    return timeline;
  }

  /// Opens the inputs, has `write` list something on standard output, and shows what that found.
  void list(const std::function<void(const Timeline&)>& write) const;

  /// That of --format, or else the one that `by_ending` has for --output, or else "text".
  [[nodiscard]] std::string format(const std::map<std::string, std::string>& by_ending) const;
  /// Writes to the file of --output, or else to standard output.
  void deliver(const Timeline& timeline, std::string_view content) const;
};

/// An argument that only one command has.
struct Argument {
  std::string names;  ///< "--output,-o"; with no dashes it comes before the inputs.
  std::string value;  ///< Its form: "FILE", "a|b" for a choice, or empty for a flag.
  std::string help;
  bool required = false;
};

/// An option that every command has, as an argument.
[[nodiscard]] Argument argument_for(const OptionHelp& option);

struct Command {
  std::string name;
  std::string summary;
  std::string examples;
  std::vector<Argument> arguments;
  int (*run)(const Invocation&) = nullptr;  ///< Returns the exit status.
  bool needs_input = true;
};

[[nodiscard]] Command merge_command();
[[nodiscard]] Command view_command();
[[nodiscard]] Command explain_command();
[[nodiscard]] Command profile_command();
[[nodiscard]] Command coverage_command();
[[nodiscard]] Command print_command();
[[nodiscard]] Command info_command();
[[nodiscard]] Command clocks_command();
[[nodiscard]] Command check_command();
[[nodiscard]] Command dump_command();
[[nodiscard]] Command query_command();

}  // namespace tracebraid::cli
