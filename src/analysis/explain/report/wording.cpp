#include "analysis/explain/report/wording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/explain/visits.hpp"
#include "base/escape.hpp"
#include "base/text.hpp"
#include "base/units.hpp"

namespace tracebraid {

std::string_view to_string(StepState state) {
  constexpr std::string_view names[] = {"running", "preempted", "interrupted",
                                        "message", "sleeping",  "unknown"};
  return names[static_cast<std::size_t>(state)];
}

namespace analysis {
namespace {

std::string ticked(const std::string& name) {
  constexpr std::size_t longest = 64;  // A C++ function's name can fill many lines.
  return "`" + abridged(name, longest) + "`";
}

/// " in `a`", or " in `a` (60%) and `b` (25%)".
std::string in_slices(std::span<const SliceShare> slices) {
  constexpr int nearly_all = 95;
  std::string text;
  for (const SliceShare& slice : slices) {
    const char* separator = &slice == &slices.back() ? " and " : ", ";
    text += (text.empty() ? " in " : separator) + ticked(slice.name);
    text += slice.percent < nearly_all ? fmt::format(" ({}%)", slice.percent) : "";
  }
  return text;
}

}  // namespace

std::string abridged(std::string_view text, std::size_t room) {
  std::string valid = valid_utf8(text);
  if (valid.size() <= room) {
    return valid;
  }
  std::size_t size = 0;
  while (size + 1 < room) {
    size += utf8_length(std::string_view(valid).substr(size));
  }
  return valid.substr(0, size) + "…";
}

std::string label_of(const Paths& paths, const Path& path, std::size_t number) {
  std::vector<std::string> keys;
  keys.reserve(path.key.size());
  for (std::size_t index = 0; index < path.key.size(); ++index) {
    keys.push_back(paths.key_names[index] + "=" + path.key[index]);
  }
  return keys.empty() ? fmt::format("episode {}", number) : join(keys, " ");
}

std::string state_in_full(const Circumstance& what) {
  constexpr std::string_view before_by[] = {"", " by ", " by ", " from ", " until ", ""};
  return fmt::format("{}{}{}{}{}", to_string(what.state),
                     what.by.empty() ? "" : before_by[static_cast<std::size_t>(what.state)],
                     what.by, what.slice.empty() ? "" : " in ", what.slice);
}

std::string title_of(const Paths& paths, const Circumstance& what) {
  std::string where = paths.has_several_sources || what.thread.empty() ? what.source + " " : "";
  where += what.thread;
  return fmt::format("{}: {}", trim(where), state_in_full(what));
}

std::string clause_of(const Holdup& holdup, std::span<const SliceShare> slices) {
  const bool has_thread = !holdup.thread.empty();
  const std::string thread = has_thread ? ticked(holdup.thread) : "the code";
  const std::string where = in_slices(slices);
  const std::string by = ticked(holdup.by);
  switch (holdup.state) {
    case StepState::running: return thread + " ran" + where;
    case StepState::preempted:
      return holdup.by.empty()
                 ? fmt::format("{} was ready{}, and waited to be switched in", thread, where)
                 : fmt::format("{} was ready{}, but {} had the CPU", thread, where, by);
    case StepState::interrupted:
      return has_thread ? fmt::format("{} was held up{} by the interrupt {}", thread, where, by)
                        : fmt::format("the interrupt {} ran{}", by, where);
    case StepState::message:
      return has_thread ? fmt::format("a message to {} was on its way", thread)
                        : fmt::format("a message from {} was on its way", holdup.by);
    case StepState::sleeping:
      return (has_thread ? thread + " slept" : "nothing ran") + where +
             (holdup.by.empty() ? "" : " until the interrupt " + by);
    case StepState::unknown: break;
  }
  return fmt::format("the trace does not show what {} did{}", thread, where);
}

std::string headline_of(const Explained& explained) {
  const Paths& paths = *explained.paths;
  const Findings& findings = explained.findings;
  if (paths.size() == 1) {
    return fmt::format("The one episode {} took {}.", paths.definition,
                       format_duration(findings.median));
  }
  std::size_t slow = 0;
  for (const Findings::Cause& cause : findings.causes) {
    slow += cause.episodes.size();
  }
  return fmt::format("{} of {} episodes {} {} slow: a typical one took {}, and the worst {}.",
                     slow == 0 ? "None" : std::to_string(slow), paths.size(), paths.definition,
                     slow > 1 ? "were" : "was", format_duration(findings.median),
                     format_duration(findings.longest));
}

std::string spread_of(const Findings& findings) {
  return fmt::format("The shortest took {}, 90% at most {}, and 99% at most {}. Slow is over {}.",
                     format_duration(findings.shortest), format_duration(findings.percentile_90),
                     format_duration(findings.percentile_99), format_duration(findings.slow_above));
}

std::string sentence_of(const Paths& paths, const Findings::Cause& cause) {
  return fmt::format("{} lost {}{}: {}{}", counted(cause.episodes.size(), "episode"),
                     format_duration(cause.lost),
                     paths.has_several_sources ? " on " + cause.source : "",
                     cause.waiter.empty() ? "" : ticked(cause.waiter) + " waited while ",
                     clause_of(cause, cause.slices));
}

std::string command_to_view(std::string_view view_command, const Path& path) {
  const TimeSpan window = window_around(path);
  return fmt::format("{} --begin={} --end={}", view_command, window.first, window.last);
}

std::string sentence_of(const Paths& paths, const Share& share) {
  return (paths.has_several_sources ? share.holdup.source + ": " : "") +
         clause_of(share.holdup, share.slices);
}

std::vector<Share> shares_of(const Paths& paths, const Path& path) {
  std::map<Holdup, std::map<std::string_view, std::int64_t>> times;
  for (const PathStep& step : path.steps) {
    const Circumstance& what = paths.circumstances[step.circumstance];
    times[what][what.slice] += step.duration;
  }
  std::vector<Share> shares;
  for (const auto& [holdup, by_slice] : times) {
    std::int64_t all = 0;
    for (const auto& [slice, time] : by_slice) {
      all += time;
    }
    shares.push_back({holdup, all, main_slices({by_slice.begin(), by_slice.end()})});
  }
  std::ranges::stable_sort(shares, std::greater(), &Share::time);
  return shares;
}

}  // namespace analysis
}  // namespace tracebraid
