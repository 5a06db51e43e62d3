#include <fmt/core.h>

#include "analysis/columns.hpp"
#include "analysis/explain/report/report.hpp"
#include "analysis/explain/report/wording.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid::analysis {
namespace {

// So that the answer fits on a screen.
constexpr std::size_t most_causes_in_text = 12;
constexpr std::size_t most_shares_in_text = 10;

std::string safe_line(std::string_view text) { return printable(text) + "\n"; }

std::string causes_as_text(const Explained& explained) {
  const std::vector<Findings::Cause>& causes = explained.findings.causes;
  Paths::Reader reader(*explained.paths);
  std::string text = "\nAgainst a typical episode:\n";
  std::size_t left_out = 0;
  for (std::size_t index = 0; index < causes.size(); ++index) {
    const Findings::Cause& cause = causes[index];
    if (index >= most_causes_in_text) {
      left_out += cause.episodes.size();
      continue;
    }
    const Path& worst = reader.read(cause.episodes.front());
    text += safe_line(fmt::format("  {} (worst: {}, {})", sentence_of(*explained.paths, cause),
                                  label_of(*explained.paths, worst, cause.episodes.front()),
                                  format_duration(worst.duration)));
    text += cause.doubt.empty() ? "" : safe_line("    " + cause.doubt);
  }
  if (left_out != 0) {
    text += fmt::format("  {} had {}, which --json lists.\n", counted(left_out, "more episode"),
                        counted(causes.size() - most_causes_in_text, "other cause"));
  }
  return text;
}

std::string shares_as_text(const Paths& paths, std::size_t number, std::string_view which) {
  Paths::Reader reader(paths);
  const Path& path = reader.read(number);
  const std::vector<Share> shares = shares_of(paths, path);
  if (shares.empty()) {
    return {};
  }
  Columns columns(">><", {});
  const auto add = [&](std::int64_t time, const std::string& what) {
    columns.add({"  " + format_duration(time), percent(time, path.duration), what});
  };
  std::int64_t rest = path.duration;
  for (const Share& share : std::span(shares).first(std::min(shares.size(), most_shares_in_text))) {
    add(share.time, sentence_of(paths, share));
    rest -= share.time;
  }
  if (rest != 0) {
    add(rest, counted(shares.size() - most_shares_in_text, "smaller part"));
  }
  return "\n" +
         safe_line(fmt::format("Where the time of {} went ({}, {}):", which,
                               label_of(paths, path, number), format_duration(path.duration))) +
         columns.text();
}

}  // namespace

std::string explanation_text(const Explained& explained, std::string_view view_command) {
  const Paths& paths = *explained.paths;
  const Findings& findings = explained.findings;
  std::string text = safe_line(headline_of(explained));
  if (paths.size() == 1) {
    text += shares_as_text(paths, 0, "the episode");
  } else {
    text += safe_line(spread_of(findings));
    text += findings.causes.empty() ? "" : causes_as_text(explained);
    text += shares_as_text(paths, findings.typical, "a typical episode");
    if (findings.causes.empty() && findings.worst != findings.typical) {
      text += shares_as_text(paths, findings.worst, "the worst");
    }
  }
  text += findings.notes.empty() ? "" : "\n";
  for (const std::string& note : findings.notes) {
    text += safe_line(note);
  }
  if (!view_command.empty()) {
    Paths::Reader reader(paths);
    text += paths.size() == 1 ? "\nTo see it:\n" : "\nTo see the worst:\n";
    text += safe_line("  " + command_to_view(view_command, reader.read(findings.worst)));
  }
  return text;
}

}  // namespace tracebraid::analysis
