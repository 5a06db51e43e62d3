#include "formats/ftrace/text/line_head.hpp"

#include <algorithm>
#include <array>
#include <limits>

#include "base/text.hpp"
#include "base/units.hpp"
#include "formats/ftrace/cursor.hpp"

namespace tracebraid::ftrace {
namespace {

/// In bytes. No head is longer, so no more of a line is searched for one.
constexpr std::size_t longest_head = 256;
/// The width to which the name of a task is padded.
constexpr std::size_t task_name_width = 16;

constexpr bool is_blank(char c) { return c == ' ' || c == '\t'; }

[[gnu::always_inline]] inline std::string_view without_end_blanks(std::string_view text) {
  while (!text.empty() && is_blank(text.back())) {
    text.remove_suffix(1);
  }
  return text;
}

[[gnu::always_inline]] inline bool take_below(Cursor& in, std::uint32_t limit,
                                              std::uint32_t& number) {
  std::uint64_t wide = 0;
  const bool is_there = in.take_decimal(wide) && wide < limit;
  number = static_cast<std::uint32_t>(wide);
  return is_there;
}

[[gnu::always_inline]] inline bool take_id(Cursor& in, std::uint32_t& id) {
  return take_below(in, std::numeric_limits<std::int32_t>::max(), id);
}

/// Seconds with a fraction, microseconds with "us", or a bare count.
[[gnu::always_inline]] inline bool take_time(Cursor& in, LineTime& time) {
  static constexpr std::array<std::uint32_t, 10> steps{
      1'000'000'000, 100'000'000, 10'000'000, 1'000'000, 100'000, 10'000, 1000, 100, 10, 1};
  constexpr std::uint64_t most_seconds = std::numeric_limits<std::int64_t>::max() / steps[0];
  std::uint64_t whole = 0;
  if (!in.take_decimal(whole)) {
    return false;
  }
  if (!in.take(".")) {
    time = in.take("us") ? LineTime{whole * 1000, 1000} : LineTime{whole, 0};
    return true;
  }
  const std::size_t before = in.rest.size();
  std::uint64_t fraction = 0;
  if (!in.take_decimal(fraction) || before - in.rest.size() >= steps.size() ||
      whole >= most_seconds) {
    return false;
  }
  time.step = steps[before - in.rest.size()];
  time.reading = whole * steps[0] + fraction * time.step;
  return true;
}

/// "NAME-TID", whose name may hold anything.
[[gnu::always_inline]] inline bool read_task(std::string_view text, std::optional<Task>& task) {
  text = without_end_blanks(text);
  std::size_t dash = text.size();
  while (dash > 0 && is_digit(text[dash - 1])) {
    --dash;
  }
  Cursor in{text.substr(dash)};
  std::uint32_t tid = 0;
  if (dash == 0 || text[dash - 1] != '-' || !take_id(in, tid)) {
    task.reset();
    return false;
  }
  Cursor name{text.substr(0, dash - 1)};
  name.skip_spaces();
  task.emplace(Task{name.rest, tid});
  return true;
}

/// All that comes before the CPU.
[[gnu::always_inline]] inline bool read_task_columns(std::string_view text, LineHead& head) {
  text = without_end_blanks(text);
  head.pid.reset();
  if (const std::size_t open = text.ends_with(')') ? text.rfind('(') : text.npos;
      open != text.npos) {
    Cursor in{text.substr(open + 1)};
    in.skip_spaces();
    if (std::uint32_t pid = 0; take_id(in, pid)) {  // Dashes where it is not known.
      head.pid = pid;
    }
    text = text.substr(0, open);
  }
  if (!read_task(text, head.task)) {
    return false;
  }
  if (head.task->name.size() > task_name_width) {
    Cursor name{head.task->name};
    const std::string_view instance = name.take_while([](char c) { return c != ':' && c != ' '; });
    if (name.take(": ")) {
      name.skip_spaces();
      head.instance = instance;
      head.task->name = name.rest;
    }
  }
  return true;
}

/// All that follows the CPU: perhaps flags, and the time.
[[gnu::always_inline]] inline bool read_time_columns(Cursor in, LineHead& head) {
  LineTime& time = head.time.emplace();
  for (int column = 0; column < 2; ++column) {
    in.skip_spaces();
    if (Cursor ahead = in; take_time(ahead, time)) {
      // The latency format marks a long delay with a character before the colon.
      if (!ahead.rest.starts_with(':') && !ahead.rest.empty() && time.step == 1000) {
        ahead.rest.remove_prefix(1);
      }
      if (ahead.take(":")) {
        ahead.skip_spaces();
        head.rest = ahead.rest;
        return true;
      }
    }
    in.take_while([](char c) { return c != ' '; });
  }
  return false;
}

bool read_usual_head(std::string_view line, LineHead& head) {
  const std::string_view start = line.substr(0, longest_head);
  for (std::size_t open = start.find('['); open != start.npos; open = start.find('[', open + 1)) {
    Cursor in{line.substr(open + 1)};
    if (take_below(in, most_cpus, head.cpu) && in.take("]") && read_time_columns(in, head) &&
        read_task_columns(line.substr(0, open), head)) {
      return true;
    }
  }
  return false;
}

bool read_latency_head(std::string_view line, LineHead& head) {
  const std::string_view start = line.substr(0, longest_head);
  for (std::size_t dash = start.find('-'); dash != start.npos; dash = start.find('-', dash + 1)) {
    Cursor in{line.substr(dash + 1)};
    if (std::uint32_t tid = 0; !take_id(in, tid) || in.skip_spaces() == 0) {
      continue;
    }
    const std::string_view task = line.substr(0, line.size() - in.rest.size());
    if (take_below(in, most_cpus, head.cpu) && !in.rest.starts_with(' ') &&
        read_time_columns(in, head) && read_task_columns(task, head)) {
      return true;
    }
  }
  return false;
}

/// Takes a column of a graph's line that holds a time.
std::optional<LineTime> take_graph_time(Cursor& in) {
  Cursor ahead = in;
  LineTime time;
  ahead.skip_spaces();
  const bool is_time = take_time(ahead, time);
  ahead.skip_spaces();
  if (!is_time || !ahead.take("|")) {
    return std::nullopt;
  }
  in = ahead;
  return time;
}

bool read_graph_head(std::string_view line, LineHead& head) {
  Cursor in{line};
  head.time = take_graph_time(in);
  head.pid.reset();
  in.skip_spaces();
  if (!take_below(in, most_cpus, head.cpu) || !in.take(") ")) {
    return false;
  }
  const std::size_t bar = in.rest.find('|');
  if (const std::size_t arrow = in.rest.find(" => "); arrow < bar) {
    head.kind = LineHead::Kind::graph_switch;
    return read_task(in.rest.substr(0, arrow), head.task) &&
           read_task(in.rest.substr(arrow + 4), head.next_task);
  }
  if (bar == std::string_view::npos) {
    return false;
  }
  head.kind = LineHead::Kind::graph;
  in.rest.remove_prefix(read_task(in.rest.substr(0, bar), head.task) ? bar + 1 : 0);
  Cursor flags = in;
  flags.skip_spaces();
  const std::string_view word = flags.take_while([](char c) { return c != ' ' && c != '|'; });
  const bool has_flags = !word.empty() && !word.ends_with('=') && !word.ends_with('>');
  head.rest = has_flags && flags.take(" |") ? flags.rest : in.rest;
  return true;
}

}  // namespace

bool LineHead::read(std::string_view line) {
  kind = Kind::event;
  instance = {};
  return !line.starts_with('#') && (read_usual_head(line, *this) ||
                                    read_latency_head(line, *this) || read_graph_head(line, *this));
}

std::optional<LostEvents> read_lost_events(std::string_view line) {
  const std::size_t start = line.find("CPU:");
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  Cursor in{line.substr(start + 4)};
  const std::string_view instance = trim(line.substr(0, start));
  LostEvents lost{.instance = instance.substr(0, instance.find(':'))};
  if (!take_below(in, most_cpus, lost.cpu) || !in.take(" [")) {
    return std::nullopt;
  }
  in.take("LOST ");
  in.take_decimal(lost.count);
  in.skip_spaces();
  return in.take("EVENTS") ? std::optional(lost) : std::nullopt;
}

bool is_remark(std::string_view line) {
  static constexpr std::array<std::string_view, 8> starts{
      "#", "-----", "cpus=", "version = ", "CPU ", "TRACE:", "capturing trace", "Version = "};
  line = trim(line);
  return line.empty() || std::ranges::any_of(starts, [&](std::string_view start) {
           return line.starts_with(start);
         });
}

}  // namespace tracebraid::ftrace
