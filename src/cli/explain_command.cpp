#include <iostream>

#include "command.hpp"

namespace tracebraid::cli {
namespace {

std::string shell_word(const std::string& text) {
  constexpr const char* plain =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@%";
  if (!text.empty() && text.find_first_not_of(plain) == std::string::npos) {
    return text;
  }
  std::string quoted = "'";
  for (const char letter : text) {
    quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return quoted + "'";
}

/// The same inputs and options, less the window.
std::string same_for_view(const Invocation& call) {
  std::string command = "tracebraid view";
  for (const auto& [option, value] : call.given) {
    if (option != "--begin" && option != "--end") {
      command += (option.empty() ? "" : " " + option) + (value ? " " + shell_word(*value) : "");
    }
  }
  return command;
}

int run_explain(const Invocation& call) {
  if (call.options.episodes.empty()) {
    throw UsageError(
        "say what an episode is: --from 'EVENT(KEY)' --to 'EVENT(KEY)', or --slice GLOB. "
        "`tracebraid info` lists the events");
  }
  call.list([&](const Timeline& timeline) {
    const Explanation explanation = timeline.explain();
    if (call.has("--html")) {
      timeline.save(call.get("--html"), explanation.to_html(same_for_view(call)));
    }
    if (call.has("--json")) {
      explanation.write_json(std::cout);
    } else {
      std::cout << explanation.to_text(same_for_view(call));
    }
  });
  return 0;
}

}  // namespace

Command explain_command() {
  return {.name = "explain",
          .summary = "Say where the time of each request went, across threads and devices",
          .examples =
              "  tracebraid explain rig.toml --from 'app:request(id)' --to 'app:done(id)'\n"
              "  tracebraid explain phone.pftrace --slice 'launching: *' --html start.html",
          .arguments = {{"--json", "", "Write JSON, with the path of every episode"},
                        {"--html", "FILE", "Also write a page with a histogram and waterfalls"}},
          .run = run_explain};
}

}  // namespace tracebraid::cli
